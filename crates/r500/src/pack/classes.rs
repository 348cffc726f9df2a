//! Which values must share a register, and which channels they may have. Every change can be taken back.

use prismc_ir::IdVec;

use crate::graph::{Graph, NodeId, Op};
use crate::isa::ALPHA;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Any channel. In the fragment unit, a value that has company is never free.
    Free,
    Rgb,
    Channel(u8),
}

impl Place {
    pub const ALPHA: Self = Self::Channel(ALPHA);

    /// A bit for each channel that it allows.
    pub fn mask(self) -> u8 {
        match self {
            Self::Free => 0xf,
            Self::Rgb => 7,
            Self::Channel(channel) => 1 << channel,
        }
    }

    /// 0 if it is certainly in the RGB bank, and else 1.
    pub fn bank(self) -> usize {
        usize::from(!self.is_rgb())
    }

    fn is_rgb(self) -> bool {
        self.mask() & Self::ALPHA.mask() == 0
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    /// The values in its register, itself among them. The first names the class.
    mates: [NodeId; 4],
    count: u8,
    place: Place,
    holds_input: bool,
}

#[derive(Clone)]
pub struct Classes {
    entries: IdVec<NodeId, Entry>,
    history: Vec<(NodeId, Entry)>,
    is_fragment: bool,
}

impl Classes {
    /// Each value is alone, but for the channels of an input.
    pub fn new(graph: &Graph, live: &[NodeId]) -> Self {
        let mut classes = Self { entries: IdVec::default(), history: Vec::new(), is_fragment: graph.is_fragment() };
        classes.add_new_nodes(graph);
        let mut inputs = Vec::from_iter(live.iter().copied().filter(|&id| matches!(graph[id].op, Op::Input(_))));
        inputs.sort_by_key(|&id| graph.input_of(id.into()));
        for channels in inputs.chunk_by(|&a, &b| graph[a].op == graph[b].op) {
            channels.iter().for_each(|&id| _ = classes.unite(channels[0], id));
            channels.iter().for_each(|&id| classes.entries[id].holds_input = true);
        }
        classes
    }

    pub fn add_new_nodes(&mut self, graph: &Graph) {
        for (id, node) in graph.nodes.pairs().skip(self.entries.len()) {
            let place = node.channel.map_or(Place::Free, Place::Channel);
            self.entries.push(Entry { mates: [id; 4], count: 1, place, holds_input: false });
        }
    }

    pub fn class(&self, id: NodeId) -> NodeId {
        self.entries[id].mates[0]
    }

    pub fn mates(&self, id: NodeId) -> &[NodeId] {
        &self.entries[id].mates[..self.entries[id].count.into()]
    }

    pub fn place(&self, id: NodeId) -> Place {
        self.entries[id].place
    }

    pub fn holds_input(&self, id: NodeId) -> bool {
        self.entries[id].holds_input
    }

    /// A point to go back to.
    pub fn mark(&self) -> usize {
        self.history.len()
    }

    pub fn undo(&mut self, mark: usize) {
        self.history.drain(mark..).rev().for_each(|(id, entry)| self.entries[id] = entry);
    }

    /// Keeps what `change` does only if it succeeds.
    pub fn attempt(&mut self, change: impl FnOnce(&mut Self) -> bool) -> bool {
        let mark = self.mark();
        change(self) || {
            self.undo(mark);
            false
        }
    }

    fn set(&mut self, id: NodeId, entry: Entry) {
        self.history.push((id, std::mem::replace(&mut self.entries[id], entry)));
    }

    /// Whether one register has room for values in these places.
    fn fit(places: impl Iterator<Item = Place>) -> bool {
        let (mut fixed, mut rgb) = (0, 0);
        for place in places {
            let channel = if matches!(place, Place::Channel(_)) { place.mask() } else { 0 };
            if fixed & channel != 0 {
                return false;
            }
            (fixed, rgb) = (fixed | channel, rgb + usize::from(place.is_rgb()));
        }
        rgb <= 3
    }

    /// Narrows a value's place.
    pub fn restrict(&mut self, id: NodeId, place: Place) -> bool {
        let entry = self.entries[id];
        if entry.place.mask() & !place.mask() == 0 {
            return true;
        }
        let others = self.mates(id).iter().filter(|&&mate| mate != id).map(|&mate| self.place(mate));
        let fits = place.mask() & !entry.place.mask() == 0 && Self::fit(others.chain([place]));
        if fits {
            self.set(id, Entry { place, ..entry });
        }
        fits
    }

    pub fn unite(&mut self, a: NodeId, b: NodeId) -> bool {
        if self.class(a) == self.class(b) {
            return true;
        }
        let (first, second) = (self.entries[a], self.entries[b]);
        // The rasterizer's registers are temporaries, and the vertex engine's inputs are not.
        let inputs = u8::from(first.holds_input) + u8::from(second.holds_input);
        let count = first.count + second.count;
        if count > 4 || inputs > u8::from(self.is_fragment) {
            return false;
        }
        let mut mates = first.mates;
        mates[first.count.into()..count.into()].copy_from_slice(self.mates(b));
        let places =
            mates.map(|id| if self.is_fragment && self.place(id) == Place::Free { Place::Rgb } else { self.place(id) });
        if !Self::fit(places.into_iter().take(count.into())) {
            return false;
        }
        for (id, place) in mates.into_iter().zip(places).take(count.into()) {
            self.set(id, Entry { mates, count, place, holds_input: inputs > 0 });
        }
        true
    }

    /// As [`Self::unite`], but a free value may also take the alpha channel.
    pub fn unite_anyhow(&mut self, a: NodeId, b: NodeId) -> bool {
        let in_alpha =
            |this: &mut Self, id: NodeId| this.attempt(|this| this.restrict(id, Place::ALPHA) && this.unite(a, b));
        self.unite(a, b) || in_alpha(self, b) || in_alpha(self, a)
    }
}
