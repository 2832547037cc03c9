// Called by the script that stands beside each notebook in _sources.
function saveNotebook(name, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  link.download = name;
  link.click();
}

document.addEventListener("DOMContentLoaded", () => {
  for (const link of document.querySelectorAll('a.btn-download-source-button[href$=".ipynb"]')) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const script = document.createElement("script");
      script.src = link.href.replace(/\.ipynb$/, ".js");
      document.head.append(script);
    });
  }

  const viewer = document.body.appendChild(document.createElement("dialog"));
  viewer.className = "enlarged";
  viewer.addEventListener("click", () => viewer.close());
  for (const image of document.querySelectorAll(".cell_output img")) {
    const enlarge = () => {
      const hint = Object.assign(document.createElement("button"), { textContent: "Close" });
      viewer.replaceChildren(hint, Object.assign(new Image(), { src: image.src, alt: image.alt }));
      viewer.showModal();
    };
    image.tabIndex = 0;
    image.title = "Enlarge";
    image.addEventListener("click", enlarge);
    image.addEventListener("keyup", (event) => event.key === " " && enlarge());
  }

  // Whatever is wider than the page says so.
  const marker = new ResizeObserver((entries) => {
    for (const { target: box } of entries) {
      const hint = box.nextElementSibling?.matches(".scroll-hint") ? box.nextElementSibling : null;
      const isCut = [box, ...box.children].some((one) => one.scrollWidth > one.clientWidth + 2 && one.clientWidth);
      if (isCut && !hint) box.insertAdjacentHTML("afterend", '<div class="scroll-hint">scroll for more →</div>');
      if (!isCut) hint?.remove();
    }
  });
  for (const box of document.querySelectorAll("article table, article div.math")) marker.observe(box);
});
