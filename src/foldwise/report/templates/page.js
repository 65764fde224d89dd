"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];

function wireSlider(slider) {
  const stops = JSON.parse(document.getElementById("stops").textContent);
  const start = stops[slider.defaultValue];
  const [curve, marker] = ["series-0", "marker"].map((name) => document.querySelector(`#trade-off g.${name}`));
  const show = (stop) => {
    for (const field of all("[data-live]")) field.textContent = stop[field.dataset.live];
    slider.setAttribute("aria-valuetext", `${stop.threshold}: recall ${stop.recall}, precision ${stop.precision}`);
    marker.setAttribute("transform", `translate(${(stop.across - start.across) * curve.getBBox().width})`);
  };
  slider.addEventListener("input", () => show(stops[slider.value]));
  slider.form.addEventListener("reset", () => show(start));
  show(stops[slider.value]);
}

function wireSearch(box) {
  box.addEventListener("input", () => {
    const wanted = box.value.trim().toLowerCase();
    for (const item of all("[data-name]")) item.hidden = !item.dataset.name.toLowerCase().includes(wanted);
    for (const rest of all(".list .more")) rest.open = wanted !== "";
  });
}

all("#threshold").forEach(wireSlider);
all("#find").forEach(wireSearch);

// In a notebook's frame, a plain link to "#name" would load the notebook itself.
for (const link of all("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.getAttribute("href")).scrollIntoView();
  });
}

// Paper has no clicks. The long tail of columns stays folded, as it could fill hundreds of pages.
addEventListener("beforeprint", () => {
  const closed = all(".findings details, .list > [data-name]").filter((details) => !details.open);
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
