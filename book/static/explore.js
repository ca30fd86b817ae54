// Draws the figures that book/explorables.py has described, and ties them to their controls.
for (const figure of document.querySelectorAll("figure.explore:not(.started)")) {
  figure.classList.add("started");
  draw(figure);
}

async function draw(figure) {
  const panels = [...figure.querySelectorAll(".panel")];
  const options = { actions: false, renderer: "svg" };
  const charts = await Promise.all(
    panels.map((panel) => vegaEmbed(panel, JSON.parse(panel.dataset.chart), options)),
  );

  for (const control of figure.querySelectorAll("select, input")) {
    const update = () => {
      let value = control.value;
      if (control.dataset.values) {
        value = JSON.parse(control.dataset.values)[value];
        control.nextElementSibling.value = value;
        control.setAttribute("aria-valuetext", value);
      }
      for (const { view } of charts) view.signal(control.name, value).resize().run();
    };
    control.addEventListener("input", update);
    update();
  }
  figure.classList.add("ready");
}
