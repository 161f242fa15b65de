// What the person last chose, kept in this browser.

const KEY = "trickgym.preferences";

export function preferences() {
  try {
    return { ...JSON.parse(localStorage.getItem(KEY)) };
  } catch {
    return {};
  }
}

export const remember = (changes) => localStorage.setItem(KEY, JSON.stringify({ ...preferences(), ...changes, format: 1 }));
