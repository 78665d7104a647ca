package words

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/wall/vendors"
)

const wildcard = '*'

type meaning struct {
	class     Class
	vendor    *vendors.Vendor
	languages languages
}

// A node is a place between the words of one or more phrases.
type node struct {
	meanings []meaning // of the phrase that ends here
	stems    uint64    // bit n is set if a stem of n bytes leaves it
}

// An edge leads from a node by one word.
type edge struct {
	from      *node
	word      string
	isStem    bool // the word may go on
	afterStop bool // a sentence ends before it, inside the phrase
}

// A trie holds phrases word by word.
type trie struct {
	root  *node
	edges map[edge]*node
}

func newTrie() *trie {
	const builtInEdges = 75_000 // roughly; growing the map would take longer than filling it
	return &trie{new(node), make(map[edge]*node, builtInEdges)}
}

func (t *trie) add(phrase *folded, m meaning) {
	at := t.root
	for i, w := range phrase.words {
		e := edge{from: at, afterStop: i > 0 && w.pause == FullStop}
		if e.word, e.isStem = strings.CutSuffix(string(phrase.text[w.from:w.to]), string(wildcard)); e.isStem {
			at.stems |= 1 << len(e.word)
		}
		if at = t.edges[e]; at == nil {
			at = new(node)
			t.edges[e] = at
		}
	}
	if at != t.root && !slices.Contains(at.meanings, m) {
		at.meanings = append(at.meanings, m)
	}
}

// A match is a phrase that covers the words from first to before end.
type match struct {
	first, end int
	node       *node
}

// maxHumps is how many parts of a camelCase word are tried as one, as in "DDoS" and "reCAPTCHA".
const maxHumps = 3

// walk appends every phrase that begins with the words that led to m and goes on in line.
func (t *trie) walk(found []match, line *folded, m match) []match {
	if m.node.meanings != nil {
		found = append(found, m)
	}
	words := line.words[m.end:]
	for i := 0; i < min(maxHumps, len(words)) && (i == 0 || words[i].hump); i++ {
		text := line.text[words[0].from:words[i].to]
		follow := func(word []byte, isStem bool) {
			if to := t.edges[edge{m.node, string(word), isStem, m.node != t.root && words[0].pause == FullStop}]; to != nil {
				found = t.walk(found, line, match{m.first, m.end + i + 1, to})
			}
		}
		follow(text, false)
		for lengths := m.node.stems; lengths != 0 && bits.TrailingZeros64(lengths) <= len(text); lengths &= lengths - 1 {
			// A stem that ends before this hump has been followed already.
			if n := bits.TrailingZeros64(lengths); i == 0 || words[0].from+n > words[i].from {
				follow(text[:n], true)
			}
		}
	}
	return found
}
