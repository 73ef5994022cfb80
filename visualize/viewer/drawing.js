// Sizes of shapes, and a scene or a chart as SVG. The user's text only ever becomes text nodes.

const TITLE = {
  size: 12,
  row: 15
};
const DETAIL = {
  size: 10,
  row: 13
};
const PORT_ROW = 14;
const ruler = document.createElement('canvas').getContext('2d');

function addSvg(parent, tag, attributes = {}) {
  const element = parent.appendChild(document.createElementNS('http://www.w3.org/2000/svg', tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function addText(parent, text, x, y, attributes) {
  addSvg(parent, 'text', {x, y, 'text-anchor': 'middle', ...attributes}).textContent = text;
}

function widthOf(rows, size, isBold = false) {
  ruler.font = `${isBold ? 'bold ' : ''}${size}px Helvetica, Arial, sans-serif`;
  return Math.max(0, ...rows.map((row) => ruler.measureText(row).width));
}

function sizeOfText(look, isBold) {
  return {
    width: Math.max(widthOf(look.title, TITLE.size, isBold), widthOf(look.details, DETAIL.size)),
    height: look.title.length * TITLE.row + look.details.length * DETAIL.row,
  };
}

function isBlock(look) {
  return look.shape === 'block' || look.shape === 'box3d';
}

function sizeOfTitle(look) {
  const {width, height} = sizeOfText(look, true);
  return {width: width + 44, height: height + 2};
}

/** From the middle of a block's side. */
function portOffset(n, count, breadth) {
  return ((n + 0.5) / count - 0.5) * breadth;
}

/** Also gives the room that each side's ports take from the middle. */
function sizeOfShape(look, {inputs, outputs}, isSideways) {
  const text = sizeOfText(look, isBlock(look));
  const extra = {invhouse: 8, house: 8, cylinder: 12, box3d: 12, box: 6, octagon: 6}[look.shape] ?? 0;
  const [width, height] = [text.width + (isBlock(look) ? 36 : 18), text.height + 6 + extra];
  const widest = (ports) => ports.length > 0 ? widthOf(ports.map(([name]) => name), DETAIL.size) + 10 : 0;
  if (isSideways) {
    const rooms = [widest(inputs), widest(outputs)];
    const rows = Math.max(inputs.length, outputs.length);
    return {width: width + rooms[0] + rooms[1], height: Math.max(height + 6, rows * (PORT_ROW + 4)), rooms};
  }
  const rooms = [inputs, outputs].map((ports) => ports.length > 0 ? PORT_ROW : 0);
  const least = Math.max(widest(inputs) * inputs.length, widest(outputs) * outputs.length);
  return {width: Math.max(width, least), height: height + rooms[0] + rooms[1], rooms};
}

function outlineOf(shape, w, h) {
  const r = Math.min(9, h / 2);
  switch (shape) {
    case 'invhouse': return `M0 0H${w}V${h - 9}L${w / 2} ${h}L0 ${h - 9}Z`;
    case 'house': return `M0 9L${w / 2} 0L${w} 9V${h}H0Z`;
    case 'cylinder':
      return `M0 4A${w / 2} 4 0 0 1 ${w} 4V${h - 4}A${w / 2} 4 0 0 1 0 ${h - 4}ZM${w} 4A${w / 2} 4 0 0 1 0 4`;
    case 'note': return `M0 0H${w - 6}L${w} 6V${h}H0ZM${w} 6H${w - 6}V0`;
    case 'tab': return `M0 -3H12V0H${w}V${h}H0Z`;
    case 'octagon': return `M7 0H${w - 7}L${w} 7V${h - 7}L${w - 7} ${h}H7L0 ${h - 7}V7Z`;
    case 'box3d': return `M0 4L4 0H${w}V${h - 4}L${w - 4} ${h}H0ZM0 4H${w - 4}V${h}M${w - 4} 4L${w} 0`;
    case 'rounded':
    case 'dashed':
      return `M${r} 0H${w - r}Q${w} 0 ${w} ${r}V${h - r}Q${w} ${h} ${w - r} ${h}H${r}Q0 ${h} 0 ${h - r}V${
          r}Q0 0 ${r} 0Z`;
    default: return `M0 0H${w}V${h}H0Z`;
  }
}

function drawOutline(parent, look, box) {
  const group = addSvg(parent, 'g', {class: 'item', transform: `translate(${box.left} ${box.top})`});
  if (box.item) group.dataset.id = box.item.id;
  const fill = look.fill === 'none' ? 'transparent' : look.fill;
  const path = addSvg(
      group, 'path',
      {class: 'outline', d: outlineOf(look.shape, box.width, box.height), fill, stroke: look.outline});
  if (look.shape === 'dashed') path.setAttribute('stroke-dasharray', '5 3');
  return group;
}

function drawRows(group, look, x, top, isBold, attributes = {}) {
  for (const [rows, font] of [[look.title, TITLE], [look.details, DETAIL]]) {
    const style = {'font-size': font.size, 'fill': look.ink, ...attributes};
    if (font === DETAIL) style.opacity = 0.8;
    if (font === TITLE && isBold) style['font-weight'] = 'bold';
    for (const row of rows) addText(group, row, x, (top += font.row) - font.row / 2, style);
  }
}

function drawShape(parent, look, box, {isSideways, isReversed}) {
  const group = drawOutline(parent, look, box);
  const length = isSideways ? box.width : box.height;
  const shift = (box.rooms[0] - box.rooms[1]) / (isReversed ? -2 : 2);
  const drop = {invhouse: -3, house: 3, cylinder: 3, box3d: 2}[look.shape] ?? 0;
  const top = (box.height - sizeOfText(look, false).height) / 2 + drop + (isSideways ? 0 : shift);
  drawRows(group, look, box.width / 2 + (isSideways ? shift : 0), top, isBlock(look));
  [box.inputs, box.outputs].forEach((ports, side) => ports.forEach(([name], n) => {
    const breadth = isSideways ? box.height : box.width;
    const across = breadth / 2 + portOffset(n, ports.length, breadth);
    const along = (side === 1) === isReversed ? box.rooms[side] / 2 + 1 : length - box.rooms[side] / 2 - 1;
    const [x, y] = isSideways ? [along, across] : [across, along];
    addText(group, name, x, y, {'font-size': DETAIL.size, 'fill': look.ink, 'opacity': 0.7, 'class': 'port'});
  }));
  if (box.item?.frame) addText(group, '+', box.width - 10, 10, {'font-size': 14, 'fill': look.ink});
  return group;
}

function drawLink(parent, link, body, scene) {
  const at = (across, along) =>
      scene.pointIn(body, {across, along}).map((value) => value.toFixed(1)).join(' ');
  let path = '';
  link.points.forEach(({across, along, turn}, n) => {
    const last = link.points[n - 1];
    if (!last || last.across === across) {
      path += (last ? 'L' : 'M') + at(across, along);
      return;
    }
    const middle = (last.along + along) / 2;
    const [first, second] = turn ? [last.along + turn, along + turn] : [middle, middle];
    path += `C${at(last.across, first)} ${at(across, second)} ${at(across, along)}`;
  });
  const group = addSvg(parent, 'g', {class: `edge ${link.role}`});
  addSvg(group, 'path', {d: path});
  const {across, along} = link.points.at(-1);
  if (link.to.box.item && !link.to.gate) {
    addSvg(group, 'path', {
      class: 'arrow',
      d: `M${at(across, along)}L${at(across - 3, along - 7)}L${at(across + 3, along - 7)}Z`
    });
  }
  return group;
}

/** Gives each element that it draws, with the items whose selection lights it up. */
function drawScene(parent, scene) {
  const drawn = [];
  const [frames, links, titles, shapes] = [0, 1, 2, 3].map(() => addSvg(parent, 'g'));
  for (const [item, box] of scene.boxes) {
    for (const link of box.links?.values() ?? []) drawn.push([drawLink(links, link, box, scene), link.items]);
    if (!box.parent) continue;
    const group =
        box.members ? drawOutline(frames, item.frame, box) : drawShape(shapes, item.look, box, scene);
    drawn.push([group, new Set([item])]);
    if (!box.members) continue;
    // Above the edges, which pass behind its letters.
    const title = addSvg(
        titles, 'g', {'class': 'handle', 'data-id': item.id, 'transform': group.getAttribute('transform')});
    addSvg(
        title, 'rect', {width: box.width, height: sizeOfTitle(item.frame).height + 8, fill: 'transparent'});
    const halo =
        {'text-anchor': 'start', 'stroke': item.frame.fill, 'stroke-width': 3, 'paint-order': 'stroke'};
    drawRows(title, item.frame, 10, 5, true, halo);
    if (item.look) addText(title, '−', box.width - 12, 12, {'font-size': 14});
  }
  return drawn;
}

function drawChart(parent, marks) {
  return marks.map((mark) => {
    const {left, top, width, height} = mark.box;
    const group = addSvg(parent, 'g', {class: 'item'});
    if (mark.name) group.dataset.id = mark.id;
    const paint = {'fill': mark.fill || 'none', 'stroke': mark.outline || 'none', 'stroke-width': 0.5};
    addSvg(group, 'rect', {class: mark.name ? 'outline' : '', x: left, y: top, width, height, ...paint});
    const x = left + width * {start: 0, middle: 0.5, end: 1}[mark.anchor];
    const font = {'font-size': mark.isHeading ? 12 : 9, 'text-anchor': mark.anchor};
    if (mark.text) addText(group, mark.text, x, top + height / 2, font);
    return [group, new Set([mark])];
  });
}

function drawLegend(svg, looks) {
  const [COLUMN, ROW] = [160, 38];
  const rows = Math.ceil(looks.length / 2);
  looks.forEach((look, n) => {
    const box =
        {inputs: [], outputs: [], left: 16 + COLUMN * Math.floor(n / rows), top: 12 + ROW * (n % rows)};
    Object.assign(box, sizeOfShape(look, box, false), {width: COLUMN - 12});
    drawShape(svg, look, box, {isSideways: false, isReversed: false});
  });
  svg.setAttribute('viewBox', `0 0 ${2 * COLUMN + 20} ${ROW * rows + 16}`);
}
