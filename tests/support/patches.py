def apply_patch(view, patch):
    """A JSON Patch, in place."""
    for step in patch:
        *keys, last = step["path"].split("/")[1:]
        parent = view
        for key in keys:
            parent = parent[int(key) if type(parent) is list else key]
        if last == "-":
            parent.append(step["value"])
        elif step["op"] == "remove":
            del parent[int(last)]
        else:
            parent[int(last) if type(parent) is list else last] = step["value"]
    return view
