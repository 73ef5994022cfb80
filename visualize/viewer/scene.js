// What shows of a graph, as boxes within boxes. Each open cluster is laid out alone, and an edge passes its
// frame at a gate.

/** The items of the page's data, with their numbers replaced by what they stand for. */
function readItems(data) {
  const readLook = (look) => look && {...data.shared[look[0]], title: look[1], details: data.shared[look[2]]};
  const items = data.items.map(
      (item, id) => ({...item, id, look: readLook(item.look), frame: readLook(item.frame), children: []}));
  for (const item of items) {
    item.parent = item.id === 0 ? null : items[item.parent];
    item.depth = item.parent ? item.parent.depth + 1 : 0;
    item.facts = item.facts.map((n) => data.shared[n]);
    item.inputs ??= [];
    item.outputs ??= [];
  }
  // Vertices come in the design's order, and a cluster goes where its first one is.
  for (const vertex of items.filter((item) => !item.frame)) {
    for (let item = vertex; item.parent && !item.isListed; item = item.parent) {
      item.isListed = true;
      item.parent.children.push(item);
    }
  }
  for (const cluster of items.filter((item) => item.frame).reverse()) {
    cluster.isParam = cluster.parent !== null && cluster.children.every((child) => child.isParam);
  }
  return {items, legend: data.legend.map(readLook)};
}

class Scene {
  /** `boxes` gets the box of each item that shows. */
  constructor(items, edges, direction, hidesParams) {
    this.isSideways = direction === 'LR' || direction === 'RL';
    this.isReversed = direction === 'BT' || direction === 'RL';
    this.hides = (item) => hidesParams && item.isParam;
    this.items = items;
    this.boxes = new Map();
    this.top = this.addBox(items[0], null);
    const seen = new Set();
    for (const [from, to, role] of edges) this.addEdge(items[from], items[to], role, seen);
    // An instance need not read all its arguments.
    for (const box of this.boxes.values()) {
      for (const [, tensor] of box.inputs ?? []) this.addEdge(items[tensor], box.item, 'data', seen);
    }
    this.layOut(this.top);
    this.place(this.top, 0, 0);
  }

  addBox(item, parent) {
    const box = {item, parent, isAside: item.isParam};
    this.boxes.set(item, box);
    if (item.isOpen) {
      const members =
          item.children.filter((child) => !this.hides(child)).map((child) => this.addBox(child, box));
      return Object.assign(box, {members, gates: new Map(), links: new Map()});
    }
    const shown = (ports) => ports.filter(([, tensor]) => !this.hides(this.items[tensor]));
    Object.assign(box, {inputs: shown(item.inputs), outputs: shown(item.outputs)});
    Object.assign(box, sizeOfShape(item.look, box, this.isSideways));
    [box.breadth, box.length] = this.isSideways ? [box.height, box.width] : [box.width, box.height];
    return box;
  }

  /** The box of the item, or of the closed cluster that hides it. */
  boxOf(item) {
    while (!this.boxes.has(item)) item = item.parent;
    return this.boxes.get(item);
  }

  /** The offsets of the ports for that tensor, or else the middle. */
  offsetsAt(box, ports, tensor) {
    const offsets =
        ports.flatMap(([, id], n) => id === tensor.id ? [portOffset(n, ports.length, box.breadth)] : []);
    return offsets.length > 0 ? offsets : [0];
  }

  addEdge(fromItem, toItem, role, seen) {
    if (this.hides(fromItem) || this.hides(toItem)) return;
    const [from, to] = [this.boxOf(fromItem), this.boxOf(toItem)];
    if (from === to) return;
    // That a block reads what it has written is its own affair.
    if (role === 'data' && from.item.frame) seen.add(`${from.item.id} writes ${toItem.id}`);
    if (role !== 'feedback' && to.item.frame && seen.has(`${to.item.id} writes ${fromItem.id}`) &&
        !from.item.frame)
      return;
    const start = {box: from, offset: this.offsetsAt(from, from.outputs, toItem)[0]};
    const source = `${from.item.id} ${start.offset} ${role}`;
    for (const offset of this.offsetsAt(to, to.inputs, fromItem)) {
      const key = `${source} ${to.item.id} ${offset}`;
      if (!seen.has(key)) this.addLinks(start, {box: to, offset}, role, source);
      seen.add(key);
    }
  }

  /** One link in each body on the way. Edges from one source share their gates. */
  addLinks(from, to, role, source) {
    const items = [from.box.item, to.box.item];
    const nameOf = (end) => end.box.item ? `${end.box.item.id} ${end.offset}` :
        end.box.isEntry ? 'entry' :
                          'exit';
    const link = (body, first, last) => {
      const key = `${source} ${nameOf(first)} ${nameOf(last)}`;
      if (!body.links.has(key)) body.links.set(key, {from: first, to: last, role, items: new Set()});
      for (const item of items) body.links.get(key).items.add(item);
    };
    const gateOf = (body, side) => {
      const key = `${side} ${source}`;
      if (!body.gates.has(key))
        body.gates.set(key, {[side]: true, breadth: 0, length: 0, isAside: items[0].isParam});
      return body.gates.get(key);
    };
    while (from.box.parent !== to.box.parent) {
      const leaves = from.box.item.depth >= to.box.item.depth;
      const body = (leaves ? from : to).box.parent;
      const gate = gateOf(body, leaves ? 'isExit' : 'isEntry');
      if (leaves) {
        link(body, from, {box: gate, offset: 0});
        from = {box: body, gate};
      } else {
        link(body, {box: gate, offset: 0}, to);
        to = {box: body, gate};
      }
    }
    link(from.box.parent, from, to);
  }

  layOut(box) {
    if (!box.members) return;
    for (const member of box.members) this.layOut(member);
    const links = [...box.links.values()];
    for (const end of links.flatMap((link) => [link.from, link.to])) {
      if (end.gate) end.offset = end.gate.across - end.box.breadth / 2;
    }
    // The title is at the top left, whichever way the graph flows.
    const title = box.parent ? sizeOfTitle(box.item.frame) : {width: 0, height: 0};
    const room = {side: 0, lead: 0, trail: 0, breadth: 0, length: 0};
    room[this.isSideways ? 'side' : this.isReversed ? 'trail' : 'lead'] = title.height;
    room[this.isSideways ? 'length' : 'breadth'] = title.width;
    Object.assign(box, layOutBody([...box.members, ...box.gates.values()], links, room));
    for (const link of links.filter((each) => each.to.box.isExit)) link.points.at(-1).along = box.length;
    [box.width, box.height] = this.isSideways ? [box.length, box.breadth] : [box.breadth, box.length];
  }

  /** Where a place of a body is in the picture. */
  pointIn(body, {across, along}) {
    const flow = this.isReversed ? body.length - along : along;
    return this.isSideways ? [body.left + flow, body.top + across] : [body.left + across, body.top + flow];
  }

  place(box, left, top) {
    Object.assign(box, {left, top});
    for (const member of box.members ?? []) {
      const [x, y] = this.pointIn(box, member);
      this.place(member, x - member.width / 2, y - member.height / 2);
    }
  }
}
