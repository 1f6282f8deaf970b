// The address names the view and its filters, as in `#audit?agent=bot`. A card's own is `#approval=7`.

/** @param {string} view @param {Record<string, string> | URLSearchParams} [parameters] */
export function link(view, parameters = {}) {
  const query = String(new URLSearchParams(parameters));
  return query ? `#${view}?${query}` : `#${view}`;
}

/** @param {string} id */
export function cardLink(id) {
  return `#approval=${encodeURIComponent(id)}`;
}

export function current() {
  const hash = location.hash.slice(1);
  if (hash.startsWith("approval=")) return { view: "approval", parameters: new URLSearchParams(hash) };
  const [view, ...query] = hash.split("?");
  return { view, parameters: new URLSearchParams(query.join("?")) };
}

/** Changes the address without opening the view again. @param {string} view @param {URLSearchParams} parameters */
export function remember(view, parameters) {
  history.replaceState(null, "", link(view, parameters));
}
