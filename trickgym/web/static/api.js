export async function ask(path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, body ? post : {}).catch(() => {
    throw new Error("The server is not answering. Is trickgym play still running?");
  });
  const isJson = response.headers.get("content-type")?.includes("json");
  const answer = await (isJson ? response.json() : response.text());
  if (!response.ok) throw Object.assign(new Error(answer.error ?? response.statusText), { status: response.status });
  return answer;
}
