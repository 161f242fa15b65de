// What the person last chose, kept in this browser.

const KEY = "trickgym.preferences";

// Whatever is damaged is taken to be empty.
export function stored(key) {
  try {
    return { ...JSON.parse(localStorage.getItem(key)) };
  } catch {
    return {};
  }
}

export const preferences = () => stored(KEY);
export const remember = (changes) => localStorage.setItem(KEY, JSON.stringify({ ...preferences(), ...changes, format: 1 }));
