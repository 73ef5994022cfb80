// Pan and zoom: by dragging, the wheel, two fingers or the keys.

class Camera {
  /** `onTap` gets the element under a press that did not move. */
  constructor(canvas, world, onTap) {
    Object.assign(this, {canvas, world, x: 0, y: 0, scale: 1, pointers: new Map()});
    canvas.addEventListener('pointerdown', (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, this.pointOf(event));
      this.press = {target: event.target, travel: this.pointers.size > 1 ? Infinity : 0};
    });
    canvas.addEventListener('pointermove', (event) => this.drag(event));
    canvas.addEventListener('pointercancel', (event) => this.pointers.delete(event.pointerId));
    canvas.addEventListener('pointerup', (event) => {
      if (this.pointers.delete(event.pointerId) && this.press.travel < 5) onTap(this.press.target);
    });
    canvas.addEventListener('wheel', (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      this.zoom(Math.exp(-pixels / (event.ctrlKey ? 100 : 500)), this.pointOf(event));
    }, {passive: false});
  }

  pointOf(event) {
    const frame = this.canvas.getBoundingClientRect();
    return [event.clientX - frame.left, event.clientY - frame.top];
  }

  drag(event) {
    const last = this.pointers.get(event.pointerId);
    if (!last) return;
    const now = this.pointOf(event);
    const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    const other = [...this.pointers.values()].find((point) => point !== last);
    this.pointers.set(event.pointerId, now);
    this.press.travel += distance(now, last);
    if (other) {
      this.zoom(distance(now, other) / Math.max(distance(last, other), 1), other);
    } else {
      this.pan(now[0] - last[0], now[1] - last[1]);
    }
  }

  pan(dx, dy) {
    this.x += dx;
    this.y += dy;
    this.world.setAttribute('transform', `translate(${this.x} ${this.y}) scale(${this.scale})`);
  }

  zoom(factor, [x, y] = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]) {
    const scale = Math.min(Math.max(this.scale * factor, 0.002), 40);
    const change = 1 - scale / this.scale;
    this.scale = scale;
    this.pan((x - this.x) * change, (y - this.y) * change);
  }

  /** The canvas less its margins, in pixels. */
  room() {
    return [this.canvas.clientWidth - 40, this.canvas.clientHeight - 40];
  }

  /** Shows all of the box, or its top left where that would take a scale under `least`. */
  show({left, top, width, height}, least = 0, most = 1.25) {
    const [roomX, roomY] = this.room();
    this.scale = Math.max(Math.min(roomX / width, roomY / height, most), least);
    this.x = 20 + Math.max(roomX - width * this.scale, 0) / 2 - left * this.scale;
    this.y = 20 + Math.max(roomY - height * this.scale, 0) / 2 - top * this.scale;
    this.pan(0, 0);
  }
}
