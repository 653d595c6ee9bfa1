// Runs in every frame, in an isolated world that the page's scripts cannot alter.
// Chromium hands other schemes, such as mailto:, to other programs, and a download would pass for a navigation.
window.navigation?.addEventListener("navigate", (event) => {
  const allowed = window === top ? /^https?:/ : /^(?:https?|about|blob|data):/;
  const staysInTheBrowser = event.destination.sameDocument || allowed.test(event.destination.url);
  if (!staysInTheBrowser || event.downloadRequest !== null) event.preventDefault();
});
