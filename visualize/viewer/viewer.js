// The page: what is open, what is selected, the search and the panel.

const byId = (id) => document.getElementById(id);

function addHtml(parent, tag, text = '', className = '') {
  return Object.assign(parent.appendChild(document.createElement(tag)), {textContent: text, className});
}

class Viewer {
  constructor(data) {
    this.data = data;
    this.camera = new Camera(byId('canvas'), byId('world'), (target) => this.tap(target));
    document.title = byId('title').textContent = data.title.join(' ');
    if (data.marks) {
      this.readChart();
    } else {
      this.readGraph();
    }
    this.listen();
    this.draw();
    this.select(null);
    this.showStart();
  }

  readChart() {
    this.items = this.data.marks.map(
        ({box: [left, top, width, height], facts, ...mark}, id) =>
            ({...mark, id, box: {left, top, width, height}, facts: facts.map((n) => this.data.shared[n])}));
    for (const control of document.querySelectorAll('.for-graphs')) control.hidden = true;
    byId('legend').toggleAttribute('hidden', true);
  }

  readGraph() {
    const {items, legend} = readItems(this.data);
    this.items = items;
    drawLegend(byId('legend'), legend);
    byId('shows-params').checked = !this.data.hidesParams;
    byId('shows-legend').checked = this.data.showsLegend;
    byId('legend').toggleAttribute('hidden', !this.data.showsLegend);
  }

  listen() {
    byId('fit').onclick = () => this.fit();
    byId('deeper').onclick = () => this.changeLevel(true);
    byId('shallower').onclick = () => this.changeLevel(false);
    byId('shows-params').onchange = () => this.redrawAround(this.selected);
    byId('shows-legend').onchange = (event) =>
        byId('legend').toggleAttribute('hidden', !event.target.checked);
    byId('search').oninput = byId('search').onfocus = () => this.search();
    document.onkeydown = (event) => {
      const action = event.ctrlKey || event.metaKey || event.altKey ? null : this.actionFor(event);
      action?.();
      if (action) event.preventDefault();
    };
  }

  actionFor({key, target}) {
    const escape = () => {
      byId('matches').hidden = true;
      target.blur();
    };
    if (target.closest('#finder')) {
      const first = byId('matches').querySelector('button');
      const isTyping = target === byId('search');
      return {
        Escape: escape,
        Enter: isTyping ? () => first?.click() : null,
        ArrowDown: () => (isTyping ? first : target.nextElementSibling)?.focus(),
        ArrowUp: () => (target.previousElementSibling ?? byId('search')).focus(),
      }[key];
    }
    return {
      '/': () => byId('search').focus(),
      '0': () => this.fit(),
      '+': () => this.camera.zoom(1.25),
      '=': () => this.camera.zoom(1.25),
      '-': () => this.camera.zoom(0.8),
      'ArrowLeft': () => this.camera.pan(80, 0),
      'ArrowRight': () => this.camera.pan(-80, 0),
      'ArrowUp': () => this.camera.pan(0, 80),
      'ArrowDown': () => this.camera.pan(0, -80),
      'Enter': target === document.body && this.selected ? () => this.toggle(this.selected) : null,
      'Escape': () => this.select(null),
    }[key];
  }

  draw() {
    byId('world').replaceChildren();
    if (this.data.marks) {
      this.drawn = drawChart(byId('world'), this.items);
      return;
    }
    this.scene = new Scene(this.items, this.data.edges, this.data.direction, !byId('shows-params').checked);
    this.drawn = drawScene(byId('world'), this.scene);
    this.highlight();
  }

  /** Keeps the middle of the item's top where it is on the screen. */
  redrawAround(item) {
    const before = this.scene.boxes.get(item);
    this.draw();
    const after = this.scene.boxes.get(item);
    if (!before || !after) return this.showStart();
    const middle = (box) => box.left + box.width / 2;
    this.camera.pan(
        (middle(before) - middle(after)) * this.camera.scale, (before.top - after.top) * this.camera.scale);
  }

  fit() {
    const {x, y, width, height} = byId('world').getBBox();
    this.camera.show({left: x, top: y, width, height}, 0, this.scene ? 1.25 : 2);
  }

  /** All of it if that can be read, and else the start of the flow. */
  showStart() {
    this.fit();
    if (!this.scene || this.camera.scale >= 0.5) return;
    const {top, isSideways, isReversed} = this.scene;
    const first = top.members.reduce((best, box) => box.rank < best.rank ? box : best);
    const scale = 0.9;
    const [width, height] = this.camera.room().map((pixels) => pixels / scale);
    const [breadth, length] = isSideways ? [height, width] : [width, height];
    const across = Math.max(
        Math.min(first.across - breadth / 2, top.breadth - breadth), Math.min(top.breadth - breadth, 0) / 2);
    const along = isReversed ? top.length - length : 0;
    this.camera.show(
        isSideways ? {left: along, top: across, width, height} : {left: across, top: along, width, height},
        scale);
  }

  toggle(item) {
    if (!item.frame || !item.look) return;
    item.isOpen = !item.isOpen;
    this.redrawAround(item);
  }

  changeLevel(opens) {
    const shown =
        [...this.scene.boxes.keys()].filter((item) => item.frame && item.look && item.isOpen !== opens);
    const deepest = shown.reduce((depth, item) => Math.max(depth, item.depth), 0);
    for (const item of shown) {
      if (opens || item.depth === deepest) item.isOpen = opens;
    }
    this.draw();
    this.showStart();
  }

  /** A block opens anywhere, and an open instance closes at its title. */
  tap(target) {
    byId('matches').hidden = true;
    const element = target.closest('[data-id]');
    const item = element ? this.items[element.dataset.id] : null;
    if (item && (!item.isOpen || element.classList.contains('handle'))) this.toggle(item);
    this.select(item);
  }

  highlight() {
    for (const [element, items] of this.drawn) element.classList.toggle('selected', items.has(this.selected));
  }

  select(item) {
    this.selected = item;
    this.highlight();
    const panel = byId('panel');
    panel.replaceChildren();
    const shown = item ?? (this.scene ? this.items[0] : null);
    if (shown) {
      addHtml(panel, 'div', kindOf(shown), 'kind');
      addHtml(panel, 'h2', headingOf(shown));
      const list = addHtml(panel, 'dl');
      for (const [heading, text] of shown.facts) {
        addHtml(list, 'dt', heading);
        addHtml(list, 'dd', text, ['doc', 'cost', 'size', 'holds'].includes(heading) ? '' : 'code');
      }
    }
    const opening = this.scene ? 'Click a block to open it, and its title to close it. ' :
                                 'Click a box for its details. ';
    if (!item) addHtml(panel, 'p', `${opening}Drag to move, and scroll to zoom.`, 'hint');
  }

  /** Opens what hides the item, and moves to it. */
  reveal(item) {
    if (this.scene) {
      for (let outer = item.parent; outer; outer = outer.parent) outer.isOpen = true;
      if (item.isParam) byId('shows-params').checked = true;
      this.draw();
    }
    this.select(item);
    this.camera.show(this.scene ? this.scene.boxes.get(item) : item.box, 0.6, this.scene ? 1.25 : 3);
    byId('matches').hidden = true;
    document.activeElement.blur();
  }

  /** Lists what holds all the words: first by name, then by equation or doc. */
  search() {
    const MOST = 50;
    const query = byId('search').value.trim().toLowerCase();
    const list = byId('matches');
    list.replaceChildren();
    list.hidden = query === '';
    if (list.hidden) return;
    const holds = (text) => query.split(/\s+/).every((word) => text.includes(word));
    const found = [[], [], []];
    for (const item of this.items) {
      if (item.box && !item.name) continue;
      item.searched ??= searchTextsOf(item);
      const [name, label, rest] = item.searched;
      const grade = [name === query, holds(label), holds(rest)].indexOf(true);
      if (grade >= 0) found[grade].push(item);
    }
    const matches = found.flat();
    for (const item of matches.slice(0, MOST)) {
      const button = addHtml(list, 'button');
      addHtml(button, 'small', kindOf(item));
      button.append(headingOf(item).slice(0, 200));
      button.onclick = () => this.reveal(item);
    }
    if (matches.length === 0) addHtml(list, 'p', 'Nothing matches');
    if (matches.length > MOST) addHtml(list, 'p', `and ${(matches.length - MOST).toLocaleString('en')} more`);
  }
}

function kindOf(item) {
  return (item.frame ?? item.look)?.kind ?? 'temporary';
}

function headingOf(item) {
  return item.name || (item.frame ?? item.look).title.join(' ');
}

function searchTextsOf(item) {
  const label = `${item.name ?? ''} ${(item.frame ?? item.look)?.title.join(' ') ?? ''}`;
  const wanted = item.frame || item.look?.shape === 'block' ? ['doc'] : ['equation', 'shape', 'scope'];
  const rest = item.facts.filter(([heading]) => wanted.includes(heading)).map(([, text]) => text);
  return [item.name ?? '', label, [label, ...rest].join(' ')].map((text) => text.toLowerCase());
}

const viewer = new Viewer(JSON.parse(byId('data').textContent));
