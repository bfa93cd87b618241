for (let row = 1; row <= 4; row++) {
  const cells = [row, (row * 1234.5).toLocaleString(), new Date(row * 1e12).toDateString()];
  document.querySelector("table").insertRow().innerHTML = cells.map(text => `<td>${text}`).join("");
}

const canvas = Object.assign(document.createElement("canvas"), { width: 48, height: 48 });
const pen = canvas.getContext("2d");
pen.fillStyle = "tomato";
pen.fillRect(4, 4, 40, 40);
for (const type of ["png", "jpeg", "webp"])
  pictures.append(Object.assign(new Image(), { src: canvas.toDataURL(`image/${type}`) }));

fetch("style.css").then(response => response.text()).then(text => JSON.stringify(text.match(/\w+/g)));
