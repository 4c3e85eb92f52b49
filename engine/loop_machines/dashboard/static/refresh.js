// Fetches this page again and changes only the nodes that differ, so that scroll, focus, selection and typing stay.
const EVERY_MS = 2000;
const PATIENCE_MS = 15000;
const READERS_OWN = ["open", "value", "selected"];

function showLocalTimes(page) {
  for (const time of page.querySelectorAll("time[datetime]")) {
    const moment = new Date(time.dateTime);
    const isToday = moment.toDateString() === new Date().toDateString();
    time.textContent = moment.toLocaleString([], { dateStyle: isToday ? undefined : "medium", timeStyle: "medium" });
    time.title = time.dateTime;
  }
}

function copyAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (READERS_OWN.includes(name) || shown.getAttribute(name) === value) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

// For each fresh child, the shown one that it stands for: the one of its id, or else the next of its kind.
function counterparts(shown, fresh) {
  const kindOf = (node) => node.id || `${node.nodeName} ${node.classList?.[0] ?? ""}`;
  const unused = Map.groupBy([...shown.childNodes].reverse(), kindOf);
  return [...fresh.childNodes].map((child) => ({ child, twin: unused.get(kindOf(child))?.pop() }));
}

function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    shown.nodeValue = fresh.nodeValue;
    return;
  }
  copyAttributes(shown, fresh);
  const pairs = counterparts(shown, fresh);
  const staying = new Set(pairs.map((pair) => pair.twin));
  for (const child of [...shown.childNodes]) if (!staying.has(child)) child.remove();
  let next = shown.firstChild;
  for (const { child, twin } of pairs) {
    if (twin) update(twin, child);
    if (twin && twin === next) next = next.nextSibling;
    else shown.insertBefore(twin ?? child, next);
  }
}

function outputs() {
  return [...document.querySelectorAll(".output")];
}

// The first entry in view of a page that is scrolled, which must stay where it is when entries above it come or go.
function placeOfReader() {
  const entries = scrollY ? [...document.querySelectorAll("#timeline > li[id]")] : [];
  const entry = entries.find((each) => each.getBoundingClientRect().bottom > 0);
  return entry && { entry, top: entry.getBoundingClientRect().top };
}

function show(page) {
  const place = placeOfReader();
  const focused = document.activeElement;
  const scrolledBack = outputs().filter((each) => each.scrollTop + each.clientHeight < each.scrollHeight - 4);
  showLocalTimes(page);
  document.title = page.title;
  for (const id of ["health", "main"]) update(document.getElementById(id), page.getElementById(id));
  for (const each of outputs()) if (!scrolledBack.includes(each)) each.scrollTop = each.scrollHeight;
  if (place?.entry.isConnected) scrollBy(0, place.entry.getBoundingClientRect().top - place.top);
  if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true }); // its row moved
}

async function refresh() {
  if (!document.hidden) {
    const answer = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) })
      .then((response) => response.text())
      .catch(() => "");
    const page = new DOMParser().parseFromString(answer, "text/html");
    const isPage = Boolean(page.getElementById("main"));
    document.body.classList.toggle("offline", !isPage);
    if (isPage) show(page);
  }
  setTimeout(refresh, EVERY_MS);
}

showLocalTimes(document);
for (const each of outputs()) each.scrollTop = each.scrollHeight;
setTimeout(refresh, EVERY_MS);
