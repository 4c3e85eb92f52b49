// Fetches this page again, and swaps in only the parts that changed.
const shown = {};
const parts = ["health", "main"];
for (const id of parts) shown[id] = document.getElementById(id).innerHTML;

async function refresh() {
  try {
    if (!document.hidden && getSelection().isCollapsed) {
      const answer = await fetch(location.href);
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      for (const id of parts) {
        const fresh = page.getElementById(id);
        if (fresh.innerHTML !== shown[id]) {
          shown[id] = fresh.innerHTML;
          document.getElementById(id).replaceWith(fresh);
        }
      }
      document.body.classList.remove("offline");
    }
  } catch {
    document.body.classList.add("offline");
  }
  setTimeout(refresh, 2000);
}
setTimeout(refresh, 2000);
