// Applies the add, remove and replace of a JSON Patch (RFC 6902), to a copy.

export function patched(original, patch) {
  const copy = JSON.parse(JSON.stringify(original));
  for (const { op, path, value } of patch) {
    const keys = path.split("/").slice(1).map((key) => key.replace(/~1/g, "/").replace(/~0/g, "~"));
    const last = keys.pop();
    const parent = keys.reduce((node, key) => node[key], copy);
    if (op === "remove") parent.splice(last, 1);
    else if (op === "add") parent.push(value);
    else parent[last] = value;
  }
  return copy;
}
