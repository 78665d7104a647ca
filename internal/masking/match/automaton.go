package match

import "slices"

// A state stands for a text that matches a pattern or may yet. It indexes automaton.nodes.
type state int32

// idle is the state of the empty text: no match is under way.
const idle state = 0

// An automaton may hold between so many nodes and threads, by the number of patterns.
const minCapacity, maxCapacity = 1 << 14, 1 << 20

// An automaton is the part of a Set's Aho-Corasick automaton that a stream has needed so far. Its
// methods need the Set's read lock.
type automaton struct {
	nodes    []node
	threads  []thread       // of all nodes
	edges    map[edge]state // from every state that forks, but idle
	first    [256]state     // from idle, which most steps start at
	capacity int
	step     step // kept for its buffer
}

type node struct {
	depth     int32 // the length of the state's text
	match     int32 // the length of its longest suffix that is a match
	longMatch int32 // the same, of the patterns that may go on over a line break
	pending   int32 // the length of its longest suffix that may yet become one
	fail      state // its longest proper suffix that is a state
	from, to  int32 // its threads, all of which began at its first byte

	deadEnds   [4]uint64 // a bit for each byte known to end all of those threads
	lastSymbol symbol    // with lastChild, the edge last taken; most nodes have no other
	forks      bool      // it has others
	lastChild  state
}

// An edge is a state in its upper half, and a symbol in its lower.
type edge uint64

func edgeOf(from state, sym symbol) edge { return edge(from)<<32 | edge(sym) }

// reset forgets all states but idle, and takes up the patterns that groups now hold.
func (a *automaton) reset(groups []*group) {
	a.threads = a.threads[:0]
	for _, g := range groups {
		a.threads = append(a.threads, thread{group: g, at: place{branch: &g.root}})
	}
	a.nodes = append(a.nodes[:0], node{to: int32(len(groups))})
	a.edges = make(map[edge]state) // to clear a large one at each Add would take longer than the Add
	clear(a.first[:])
}

func (a *automaton) size() int { return len(a.nodes) + len(a.threads) }

func (a *automaton) full() bool { return a.size() > a.capacity }

// fit sets the capacity so that resets are rare, also during a long match, whose states are all in use.
func (a *automaton) fit(patterns int) {
	a.capacity = max(minCapacity, min(16*patterns, maxCapacity), 4*a.size())
}

// next returns the state for the longest suffix of from's text and sym that has one.
func (a *automaton) next(from state, sym symbol) state {
	for {
		n := &a.nodes[from]
		if sym >= afterFullLine || n.deadEnds[sym/64]&(1<<(sym%64)) == 0 {
			if child := a.child(from, sym); child != idle {
				return child
			}
		}
		if from == idle {
			return idle
		}
		from = n.fail
	}
}

// child returns the state for all of parent's text and sym, or idle if there is none.
func (a *automaton) child(parent state, sym symbol) state {
	if parent == idle {
		b := byte(sym) // no match begins with a wrap
		if a.first[b] == idle {
			a.first[b] = a.grow(idle, symbol(b))
		}
		return a.first[b]
	}
	n := &a.nodes[parent]
	if n.lastSymbol == sym && n.lastChild != idle {
		return n.lastChild
	}
	child := idle
	if n.forks {
		child = a.edges[edgeOf(parent, sym)]
	}
	if child == idle {
		if child = a.grow(parent, sym); child == idle {
			return idle
		}
		if n = &a.nodes[parent]; n.lastChild != idle {
			a.edges[edgeOf(parent, n.lastSymbol)], a.edges[edgeOf(parent, sym)], n.forks = n.lastChild, child, true
		}
	}
	n.lastSymbol, n.lastChild = sym, child
	return child
}

// grow moves parent's threads over sym, and makes a state of the result unless nothing is left.
func (a *automaton) grow(parent state, sym symbol) state {
	p := a.nodes[parent]
	a.step = step{symbol: sym, depth: int(p.depth), threads: a.step.threads[:0]}
	for _, t := range a.threads[p.from:p.to] {
		a.step.advance(t)
	}
	if len(a.step.threads) == 0 && !a.step.matched {
		// A full line before the byte only adds ways to go on. So if no thread survives the byte with
		// that, none survives it without.
		b := byte(sym)
		a.nodes[parent].deadEnds[b/64] |= 1 << (b % 64)
		return idle
	}

	if len(a.nodes) == cap(a.nodes) { // append would grow a long slice by only a quarter
		a.nodes, a.threads = slices.Grow(a.nodes, len(a.nodes)), slices.Grow(a.threads, len(a.threads))
	}
	n := node{depth: p.depth + 1, from: int32(len(a.threads))}
	a.threads = append(a.threads, a.step.threads...)
	n.to = int32(len(a.threads))
	matched, matchedLong := a.step.matched, a.step.matchedLong // the next line may take more steps
	if parent != idle {
		n.fail = a.next(p.fail, sym)
	}
	suffix := &a.nodes[n.fail]
	n.match, n.longMatch, n.pending = suffix.match, suffix.longMatch, suffix.pending
	if matchedLong {
		n.longMatch = n.depth
	}
	if matched {
		n.match = n.depth
	}
	if n.from < n.to {
		n.pending = n.depth
	}
	a.nodes = append(a.nodes, n)
	return state(len(a.nodes) - 1)
}
