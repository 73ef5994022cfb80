// Puts the boxes of one body into ranks, and orders each rank so that few links cross.
//
// A box has a `breadth` along its rank and a `length` along the flow. A link joins two ends, each a box and
// an `offset` from its middle. A link that spans ranks goes through a thin box, a bend, in each.

/**
 * Marks the links that lead against the flow: feedback, and one of each other cycle. Gives the boxes in an
 * order of the rest.
 */
function sortAlongFlow(boxes, links) {
  for (const box of boxes) Object.assign(box, {leaving: [], arriving: [], visit: 'new'});
  for (const link of links) {
    link.isBack = link.role === 'feedback' && !link.from.box.isEntry && !link.to.box.isExit;
    if (!link.isBack) link.from.box.leaving.push(link);
  }
  const finished = [];
  for (const root of boxes) {
    const path = root.visit === 'new' ? [[root, 0]] : [];
    while (path.length > 0) {
      const step = path.at(-1);
      step[0].visit = 'open';
      const link = step[0].leaving[step[1]++];
      if (!link) {
        step[0].visit = 'done';
        finished.push(path.pop()[0]);
      } else if (link.to.box.visit === 'new') {
        path.push([link.to.box, 0]);
      } else {
        link.isBack = link.to.box.visit === 'open';
      }
    }
  }
  for (const box of boxes) box.leaving = box.leaving.filter((link) => !link.isBack);
  for (const link of links) {
    if (!link.isBack) link.to.box.arriving.push(link);
  }
  return finished.reverse();
}

/** Entries take the first rank and exits the last. Gives how many ranks there are. */
function assignRanks(sorted) {
  const first = sorted.some((box) => box.isEntry) ? 1 : 0;
  for (const box of sorted) {
    box.rank =
        box.arriving.reduce((rank, link) => Math.max(rank, link.from.box.rank + 1), box.isEntry ? 0 : first);
  }
  const last = sorted.reduce((rank, box) => Math.max(rank, box.rank + (box.isExit ? 0 : 1)), 0);
  // Weights, and what prepares them, sink to their readers.
  for (const box of [...sorted].reverse()) {
    if (box.isExit) box.rank = last;
    const inner = box.leaving.filter((link) => !link.to.box.isExit);
    if (box.isEntry || inner.length === 0 || box.leaving.length < box.arriving.length) continue;
    box.rank = inner.reduce((rank, link) => Math.min(rank, link.to.box.rank - 1), Infinity);
  }
  return sorted.some((box) => box.isExit) ? last + 1 : last;
}

/**
 * Gives each link its `bends`, and each box what is tied to it `above` and `below`. Links from one end share
 * bends.
 */
function addBends(ranks, links) {
  const tie = (upper, lower, weight) => {
    upper.box.below.push({box: lower.box, shift: lower.offset - upper.offset, weight});
    lower.box.above.push({box: upper.box, shift: upper.offset - lower.offset, weight});
  };
  const addBend = (rank, order) => {
    ranks[rank].push({breadth: 0, length: 0, rank, order, isBend: true, above: [], below: []});
    return {box: ranks[rank].at(-1), offset: 0};
  };
  const trunks = new Map();
  for (const link of links) {
    const [from, to] = [link.from.box, link.to.box];
    link.isBack = to.rank <= from.rank;
    if (link.isBack) {
      link.bends = [];
      for (let rank = to.rank; rank <= from.rank; ++rank) link.bends.push(addBend(rank, Infinity));
      link.bends.slice(1).forEach((bend, n) => tie(link.bends[n], bend, 4));
      link.bends[0].box.beside = to;
      link.bends.at(-1).box.beside ??= from;
      continue;
    }
    const key = `${from.order} ${link.from.offset} ${link.role}`;
    const trunk = trunks.get(key) ?? trunks.set(key, [link.from]).get(key);
    const weight = from.isAside ? 0.1 : 1;
    while (trunk.length < to.rank - from.rank) {
      trunk.push(addBend(from.rank + trunk.length, from.order));
      tie(trunk.at(-2), trunk.at(-1), trunk.length > 2 ? 4 : weight / 2);
    }
    link.bends = trunk.slice(1, to.rank - from.rank);
    tie(link.bends.at(-1) ?? link.from, link.to, link.bends.length > 0 ? weight / 2 : weight);
  }
}

function countCrossings(ranks) {
  let crossings = 0;
  for (const rank of ranks) {
    const ends = rank.flatMap((box) => box.below.map((tie) => placeOf(tie)).sort((a, b) => a - b));
    // Long links cross more than their near neighbours show, but this is enough to compare two orders.
    ends.forEach((end, n) => crossings += ends.slice(n + 1, n + 40).filter((later) => later < end).length);
  }
  return crossings;
}

/** The offset of a port breaks ties. */
function placeOf(tie) {
  return tie.box.place + Math.atan(tie.shift / 100) / 4;
}

/** Sweeps up and down, sorting each rank by where its neighbours are, and keeps the best order. */
function orderRanks(ranks) {
  const number = (rank) => rank.forEach((box, n) => box.place = n);
  for (const rank of ranks) number(rank.sort((a, b) => a.order - b.order || 0));
  let best = {crossings: Infinity};
  for (let sweep = 0; sweep < 8 && best.crossings > 0; ++sweep) {
    const side = sweep % 2 === 0 ? 'below' : 'above';
    for (const rank of side === 'above' ? ranks : [...ranks].reverse()) {
      const tied = rank.filter((box) => box[side].length > 0);
      for (const box of tied)
        box.key = box[side].reduce((sum, tie) => sum + placeOf(tie), 0) / box[side].length;
      tied.sort((a, b) => a.key - b.key);
      let next = 0;
      rank.forEach((box, n) => rank[n] = box[side].length > 0 ? tied[next++] : box);
      number(rank);
    }
    const crossings = countCrossings(ranks);
    if (crossings < best.crossings) best = {crossings, ranks: ranks.map((rank) => [...rank])};
  }
  return best.ranks;
}

/** The ranks, each a list of boxes and bends. */
function arrangeRanks(boxes, links) {
  const ranks = Array.from({length: assignRanks(sortAlongFlow(boxes, links))}, () => []);
  boxes.forEach((box, order) => ranks[box.rank].push(Object.assign(box, {order, above: [], below: []})));
  addBends(ranks, links);
  return orderRanks(ranks);
}
