// Gives the boxes of one body their places: `across` the flow and `along` it, both of their middles.

const BOX_GAP = 18;
const BEND_GAP = 12;
const RANK_GAP = 22;

/** Where a box's ties would have it. The median keeps chains straight, where a mean would bend them. */
function wishOf(ties) {
  const wishes = ties.map((tie) => [tie.box.across + tie.shift, tie.weight]).sort((a, b) => a[0] - b[0]);
  const weight = wishes.reduce((sum, wish) => sum + wish[1], 0);
  let passed = 0;
  const n = wishes.findIndex((wish) => (passed += wish[1]) >= weight / 2 - 1e-9);
  const isEven = Math.abs(passed - weight / 2) < 1e-9;
  return {across: isEven ? (wishes[n][0] + wishes[n + 1][0]) / 2 : wishes[n][0], weight};
}

/** Places a rank as near to its wishes as its order and gaps allow, by pooling the boxes that collide. */
function settleRank(rank, wishes) {
  const pools = [];
  let packed = 0;
  rank.forEach((box, n) => {
    const before = rank[n - 1];
    if (before)
      packed += (before.breadth + box.breadth) / 2 + (before.isBend || box.isBend ? BEND_GAP : BOX_GAP);
    box.across = packed;
    const pool = {first: n, shift: wishes[n].across - packed, weight: wishes[n].weight};
    while (pools.length > 0 && pools.at(-1).shift > pool.shift) {
      const other = pools.pop();
      pool.shift = (pool.shift * pool.weight + other.shift * other.weight) / (pool.weight + other.weight);
      pool.weight += other.weight;
      pool.first = other.first;
    }
    pools.push(pool);
  });
  pools.forEach((pool, n) => {
    for (const box of rank.slice(pool.first, pools[n + 1]?.first)) box.across += pool.shift;
  });
}

function placeAcross(ranks) {
  const GIVES_WAY = 1e-4;
  for (const rank of ranks) settleRank(rank, rank.map(() => ({across: 0, weight: 1})));
  for (let sweep = 0; sweep < 9; ++sweep) {
    const [side, other] = sweep % 2 === 0 ? ['above', 'below'] : ['below', 'above'];
    for (const rank of side === 'above' ? ranks : [...ranks].reverse()) {
      settleRank(rank, rank.map((box) => {
        if (box[side].length > 0) {
          const wish = wishOf(box[side]);
          return {across: wish.across, weight: box.isBend || box.isAside ? wish.weight / 100 : wish.weight};
        }
        const across = box.beside?.across ?? (box[other].length > 0 ? wishOf(box[other]).across : box.across);
        return {across, weight: GIVES_WAY};
      }));
    }
  }
  // What has nothing above it has not seen where its readers ended up.
  for (const rank of [...ranks].reverse()) {
    settleRank(rank, rank.map((box) => {
      const follows = (box.above.length === 0 || box.isAside) && box.below.length > 0;
      return follows ? {across: wishOf(box.below).across, weight: GIVES_WAY} :
                       {across: box.across, weight: 1};
    }));
  }
}

/**
 * Gives the length of the body, and each rank its `start` and `end`. `lead` and `trail` are kept free for a
 * title.
 */
function placeAlong(ranks, lead, trail, margin) {
  let along = 0;
  let hasLead = false;
  for (const rank of ranks) {
    if (!hasLead && !rank[0].isEntry && !rank.some((box) => box.isEntry)) {
      along = Math.max(along, margin) + lead;
      hasLead = true;
    }
    if (rank.some((box) => box.isExit)) along += trail;
    rank.start = along;
    rank.end = along + rank.reduce((length, box) => Math.max(length, box.length), 0);
    let widest = 0;
    for (const box of rank) {
      box.along = (rank.start + rank.end) / 2;
      for (const tie of box.below)
        widest = Math.max(widest, Math.abs(tie.box.across + tie.shift - box.across));
    }
    along = rank.end + RANK_GAP + Math.min(widest / 8, 40);
  }
  const last = ranks.at(-1);
  return last.some((box) => box.isExit) ? last.end : last.end + margin + trail;
}

/** The corners of a link. It is straight within ranks, and curves between them or around their ends. */
function routeOf(link, ranks, lead) {
  const [from, to] = [link.from.box, link.to.box];
  const [out, into] = [from.across + link.from.offset, to.across + link.to.offset];
  const points = [{across: out, along: from.along + from.length / 2}];
  const runTo = (across, along) => points.push({across, along});
  runTo(out, from.isEntry ? lead : ranks[from.rank].end);
  if (link.isBack) {
    const TURN = 16;
    const bends = [...link.bends].reverse();
    bends.forEach(({box}, n) => {
      points.push({across: box.across, along: ranks[box.rank].end, turn: n === 0 ? TURN : 0});
      runTo(box.across, ranks[box.rank].start);
    });
    points.push({across: into, along: ranks[to.rank].start - 5, turn: -TURN});
  } else {
    for (const {box} of link.bends) {
      runTo(box.across, ranks[box.rank].start);
      runTo(box.across, ranks[box.rank].end);
    }
    runTo(into, ranks[to.rank].start - (to.isExit ? 0 : 5));
  }
  runTo(into, to.along - to.length / 2);
  return points;
}

/** Lays out a body inside a frame, which keeps `room` free on each side. Gives the frame's size. */
function layOutBody(boxes, links, room) {
  const margin = links.some((link) => link.role === 'feedback') ? 20 : 12;
  if (boxes.length === 0) return {breadth: room.breadth, length: room.lead + room.trail + margin};
  const ranks = arrangeRanks(boxes, links);
  placeAcross(ranks);
  const all = ranks.flat();
  const low =
      all.reduce((least, box) => Math.min(least, box.across - box.breadth / 2), Infinity) - 14 - room.side;
  const high = all.reduce((most, box) => Math.max(most, box.across + box.breadth / 2), -Infinity) + 14;
  const breadth = Math.max(high - low, room.breadth);
  for (const box of all) box.across += (breadth - (high - low)) / 2 - low;
  const length = placeAlong(ranks, room.lead, room.trail, margin);
  for (const link of links) link.points = routeOf(link, ranks, room.lead);
  return {breadth, length: Math.max(length, room.length)};
}
