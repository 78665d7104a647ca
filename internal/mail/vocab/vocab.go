// Package vocab finds the words in a mail that say what its numbers and links are for.
//
// The words are data: one file a language in the folder "words", in the format that
// CONTRIBUTING.md describes. All languages are matched at once, since mail often mixes them.
package vocab

import (
	"embed"
	"fmt"
	"io/fs"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/latchkey/latchkey/internal/text"
)

// A Role is a part that a word plays, or a set of them.
type Role uint64

// The roles. A word list names each in lower case.
const (
	Code        Role = 1 << iota // code, PIN
	OtherCode                    // promo code, postal code: a code that signs nobody in
	Number                       // number, key, token: a code only when the mail says so
	Password                     // likewise
	Once                         // one-time, security, two-step: said of a one-time code
	Is                           // joins a name to its value
	State                        // ready, invalid, below: follows "is", but is no value
	Spent                        // expired, was used: said of a code that no longer works
	Verify                       // verify, activate, reset, unlock
	Invite                       // invitation
	Login                        // sign in
	Confirm                      // confirm, accept, approve: said of orders too
	Proceed                      // continue, join, sign up: said in advertisements too
	Account                      // account, user, email address
	Enter                        // enter, paste, copy
	Click                        // click, link, button
	Expiry                       // expires, minutes
	Secret                       // do not share
	Ignore                       // ignore this mail
	Disown                       // if this was not you
	Otherwise                    // if this was you
	Refuse                       // unsubscribe, decline, revoke
	Aside                        // help, privacy, view in a browser
	Notice                       // was changed, new sign-in
	Trade                        // order, invoice, parcel, booking
	Promo                        // discount, coupon, newsletter
	Label                        // phone, postal, reference: names some other number
	Preposition                  // at, from, until: what follows it is no code
	Unit                         // follows a quantity: seconds, euros
	History                      // wrote, original message: an earlier mail follows
	Legal                        // registered office, intended recipient: the small print of a footer
	English                      // a very common word of English alone
	Neutral                      // any other common word, or a phrase that only looks like one of the above
)

const roleNames = "code othercode number password once is state spent verify invite login confirm proceed account " +
	"enter click expiry secret ignore disown otherwise refuse aside notice trade promo label preposition unit " +
	"history legal english neutral"

// Has reports whether r shares a role with other.
func (r Role) Has(other Role) bool { return r&other != 0 }

// Count returns how many roles r has.
func (r Role) Count() int { return bits.OnesCount64(uint64(r)) }

//go:embed words/*.txt
var files embed.FS

// Default returns the vocabulary of all the built-in languages. The first call loads it.
var Default = sync.OnceValue(func() *Vocabulary {
	v, err := Load(files)
	if err != nil {
		panic(err) // the files are compiled in, and a test loads them
	}
	return v
})

// A Vocabulary is a set of phrases, each with its roles. It is a trie over folded characters.
type Vocabulary struct {
	nodes []node
	edges map[edge]nodeID
}

// An edge leads on from a node with a character.
type edge struct {
	from nodeID
	char rune
}

// A nodeID is an index into Vocabulary.nodes.
type nodeID int32

const (
	noNode      nodeID = iota
	atWordStart        // the root of most phrases
	anywhere           // the root of those that may start inside a word
)

type node struct {
	phrases []phrase // that end here
	ending  nodeID   // after "*": the rest of the word, whatever it is
	skip    nodeID   // after "...": some more words
}

type phrase struct {
	role   Role
	isStem bool // the word may go on
	// A word in Latin letters that is short, or ends in an accent, must have these accents and no
	// others. Without them too many are other words, as "mã" and "changé" are.
	isExact bool
	accents string
}

// Load reads the word lists words/*.txt.
func Load(fsys fs.FS) (*Vocabulary, error) {
	names, _ := fs.Glob(fsys, "words/*.txt") // only a bad pattern fails

	const room = 32_000 // about the nodes of the built-in lists, which every command that reads a mail loads
	v := &Vocabulary{nodes: make([]node, anywhere+1, room), edges: make(map[edge]nodeID, room)}
	s := v.NewScanner()
	for _, name := range names {
		list, err := fs.ReadFile(fsys, name)
		if err != nil {
			return nil, err
		}
		for n, line := range strings.Split(string(list), "\n") {
			if err := s.addLine(strings.TrimSpace(line)); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", name, n+1, err)
			}
		}
	}
	return v, nil
}

// addLine reads "role role: phrase, phrase".
func (s *Scanner) addLine(line string) error {
	if line == "" || line[0] == '#' {
		return nil
	}
	names, patterns, _ := strings.Cut(line, ":")
	var role Role
	for name := range strings.FieldsSeq(names) {
		i := slices.Index(strings.Fields(roleNames), name)
		if i < 0 {
			return fmt.Errorf("unknown role %q; the roles are: %s", name, roleNames)
		}
		role |= 1 << i
	}
	for pattern := range strings.SplitSeq(patterns, ",") {
		if strings.Trim(pattern, " *.") == "" {
			return fmt.Errorf("an empty phrase for %q", names)
		}
		s.add(strings.TrimSpace(pattern), role)
	}
	return nil
}

func (s *Scanner) add(pattern string, role Role) {
	const longestShort = 4
	pattern, startsInside := strings.CutPrefix(pattern, "*")
	pattern, isStem := strings.CutSuffix(pattern, "*")
	s.fold(strings.ReplaceAll(pattern, " ... ", "…"))
	chars := s.chars[:len(s.chars)-1]
	n := atWordStart
	if startsInside || text.Unspaced(chars[0].r) {
		n = anywhere
	}
	for _, c := range chars {
		n = s.vocabulary.grow(n, c.r)
	}
	p := phrase{role: role, isStem: isStem || text.Unspaced(chars[len(chars)-1].r)}
	if unicode.Is(unicode.Latin, chars[0].r) {
		isOneWord := !isStem && !strings.ContainsAny(pattern, " *")
		if len(chars) <= longestShort || isOneWord && accentsOf(s.text[chars[len(chars)-1].start:]) != "" {
			p.isExact, p.accents = true, accentsOf(pattern)
		}
	}
	s.vocabulary.nodes[n].phrases = append(s.vocabulary.nodes[n].phrases, p)
}

// grow returns the node that r leads to from n, and adds it if it is new.
func (v *Vocabulary) grow(n nodeID, r rune) nodeID {
	e := edge{n, r}
	if v.edges[e] == noNode {
		v.edges[e] = nodeID(len(v.nodes))
		v.nodes = append(v.nodes, node{})
	}
	switch r {
	case '*':
		v.nodes[n].ending = v.edges[e]
	case '…':
		v.nodes[n].skip = v.edges[e]
	}
	return v.edges[e]
}

// accentsOf returns the accents of a word, without its letters.
func accentsOf(word string) string {
	if !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return ""
	}
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return r
		}
		return -1
	}, norm.NFD.String(strings.ToLower(word)))
}
