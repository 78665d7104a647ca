package match

import (
	"github.com/latchkey/latchkey/internal/masking/forms"
	"github.com/latchkey/latchkey/internal/masking/layout"
	"github.com/latchkey/latchkey/internal/masking/sieve"
)

// minLength returns the length of the pattern's shortest spelling. It stops counting where a longer
// one would make no difference to the sieve.
func (p pattern) minLength() int {
	length := 0
	for text := p.text; text != "" && length < sieve.Reach+maxStub; {
		char := forms.FirstChar(text)
		text, length = text[len(char):], length+p.group.minLength(char)
	}
	return length
}

func (g *group) minLength(char string) int {
	if len(char) == 1 {
		return 1
	}
	return g.spellings(char).Shortest()
}

// shortLen is the least length of a spelling that still has a whole run of grams without its stub.
const shortLen = minBridged + maxStub

// unbroken returns how many bytes in a row the sieve is sure to see of a pattern of the given length.
// A line break may cut off a stub. For what that leaves of the shortest patterns, see addShortSpellings.
func (s *Set) unbroken(length int) int {
	if s.breakable && length >= minBridged {
		return max(length-maxStub, minBridged)
	}
	return length
}

// registerHeads gives the sieve the heads of every spelling of the patterns, with and without a stub.
// It leaves out those that a line break cuts: the scanner finds them by the break.
func (s *Set) registerHeads(patterns []pattern) {
	r := s.registrar
	for _, p := range patterns {
		r.pattern, r.length = p, p.minLength()
		if r.length < sieve.HeadLen {
			r.expand(sieve.Piece{}, p.text, r.length, s.sieve.AddHead)
			continue
		}
		const asHead = 1 << (maxStub + 1) // a bit that addRests does not use
		if r.claim(p.text, sieve.HeadLen, asHead) != 0 {
			r.expand(sieve.Piece{}, p.text, sieve.HeadLen, s.sieve.AddHead)
		}
		if s.breakable && r.length >= minBridged {
			r.addMarginStubs()
			for stub := 1; stub <= maxStub; stub++ {
				r.addRests(stub, p.text)
			}
		}
	}
}

// registerGrams is like registerHeads for grams. It adds all the grams of the tokens too.
func (s *Set) registerGrams(patterns []pattern, tokens []string) {
	r, stride := s.registrar, s.sieve.Stride()
	for _, p := range patterns {
		r.pattern, r.length = p, p.minLength()
		switch {
		case s.breakable && r.length >= minBridged:
			r.addGrams(stride + maxStub)
			if r.length < shortLen {
				r.addShortSpellings(make([]byte, 0, shortLen), p.text)
			}
		case r.length >= sieve.HeadLen:
			r.addGrams(stride)
		}
	}
	for _, token := range tokens {
		r.addTokenGrams(token)
	}
}

// A registrar puts one pattern after another in a sieve. It remembers what that has already, so it
// serves only until the sieve grows.
type registrar struct {
	sieve      *sieve.Sieve
	screen     *screen
	shortStubs stubSet
	pattern
	length     int                    // of the pattern's shortest spelling
	innerGrams map[*forms.Choices]int // how many of those of each character have been added

	// done has the stretches that have been expanded, and a bit for each offset from which. A stretch may
	// have thousands of spellings, and many patterns share it.
	done map[stretch]uint32

	tokenSpellings map[string][]string // of each character so far
}

type stretch struct {
	text  string
	style forms.Style
}

func (s *Set) newRegistrar() *registrar {
	return &registrar{
		sieve: s.sieve, screen: s.screen, shortStubs: s.shortStubs,
		innerGrams: make(map[*forms.Choices]int), done: make(map[stretch]uint32),
		tokenSpellings: make(map[string][]string),
	}
}

// claim takes a bit for each offset from which the caller wants to expand the first n characters of
// text. It returns the bits that no earlier call has had, since the others' work is done.
func (r *registrar) claim(text string, n int, offsets uint32) uint32 {
	end, plain := 0, true
	for ; n > 0 && end < len(text); n-- {
		end, plain = end+len(forms.FirstChar(text[end:])), plain && forms.Plain(text[end])
	}
	if plain || n > 0 {
		return offsets // it has too few spellings to be worth remembering
	}
	key := stretch{text[:end], r.group.style}
	done := r.done[key]
	r.done[key] = done | offsets
	return offsets &^ done
}

// expand calls add with start and each spelling of rest after it, cut to at most length bytes.
func (r *registrar) expand(start sieve.Piece, rest string, length int, add func(sieve.Piece)) {
	for start.Len < length && rest != "" && forms.Plain(rest[0]) {
		start, rest = start.Append(sieve.Piece{Word: uint64(rest[0]), Len: 1}), rest[1:]
	}
	if start.Len == length || rest == "" {
		add(start)
		return
	}
	char := forms.FirstChar(rest)
	for _, beginning := range r.group.spellings(char).Pieces(0, length-start.Len) {
		r.expand(start.Append(beginning), rest[len(char):], length, add)
	}
}

// addRests adds the heads of what is left of each spelling of text without its first n bytes.
func (r *registrar) addRests(n int, text string) {
	for n > 0 && forms.Plain(text[0]) {
		n, text = n-1, text[1:]
	}
	add := func(head sieve.Piece) {
		if head.Len == sieve.HeadLen {
			r.sieve.Rests().Add(head)
		}
	}
	if n == 0 {
		if r.claim(text, sieve.HeadLen, 1) != 0 {
			r.expand(sieve.Piece{}, text, sieve.HeadLen, add)
		}
		return
	}
	char := forms.FirstChar(text)
	choices, rest := r.group.spellings(char), text[len(char):]
	if r.claim(text, sieve.HeadLen, 1<<n) != 0 {
		for _, piece := range choices.Pieces(n, sieve.HeadLen) {
			r.expand(piece, rest, sieve.HeadLen, add)
		}
	}
	for length := 1; length <= n; length++ {
		if choices.HasLength(length) {
			r.addRests(n-length, rest)
		}
	}
}

// addMarginStubs tells the screen of the stubs that end in a byte which margins have too, such as "ab+".
func (r *registrar) addMarginStubs() {
	if r.group.style.Has(forms.HexList | forms.DecimalList) {
		return // a digit and a blank would be such a stub, and far too many lines end so
	}
	r.expand(sieve.Piece{}, r.text, maxStub+1, func(stub sieve.Piece) {
		for word := stub.Word; word > 0xff; word >>= 8 {
			if layout.InMargin(byte(word>>8)) && !layout.InMargin(byte(word)) {
				r.screen.addPair(byte(word), byte(word>>8))
			}
		}
	})
}

// addShortSpellings lets the sieve find the spellings under shortLen when a line break cuts off their
// stubs. Such a rest has too few grams for a run, so it adds grams that reach one byte beyond the rest,
// for every byte that may stand there. It calls itself until start is a whole spelling.
func (r *registrar) addShortSpellings(start []byte, rest string) {
	if rest != "" {
		char := forms.FirstChar(rest)
		words := []string{char}
		if !forms.Plain(char[0]) {
			words = r.group.spellings(char).Words()
		}
		room := shortLen - len(start) - pattern{rest[len(char):], r.group}.minLength()
		for _, word := range words {
			if len(word) < room {
				r.addShortSpellings(append(start, word...), rest[len(char):])
			}
		}
		return
	}
	addAfter := func(text []byte, wanted func(byte) bool) {
		gram := sieve.PieceOf(text[:sieve.GramLen-1]).Word << 8
		for b := range uint64(256) {
			if wanted(byte(b)) {
				r.sieve.AddGram(sieve.Piece{Word: gram | b, Len: sieve.GramLen}, false)
			}
		}
	}
	for stub := 1; stub <= maxStub; stub++ {
		rest := start[stub:]
		switch missing := sieve.HiddenStride - (len(rest) - sieve.GramLen + 1); { // grams of a run
		case missing >= 2 && stub == maxStub:
			// The stub is long enough to be looked for at each line's end instead.
			r.shortStubs.add(sieve.PieceOf(start[:stub]))
			addAfter(start, func(byte) bool { return true })
		case missing == 2:
			r.sieve.AddGram(sieve.PieceOf(rest[len(rest)-(sieve.GramLen-1):]), true) // and any byte after
			addAfter(rest, layout.MayResumeAfter)
		case missing == 1:
			addAfter(rest, layout.MayResumeAfter)
		}
	}
}

// addGrams adds the grams that begin at one of the first offsets of a spelling.
func (r *registrar) addGrams(offsets int) {
	var anyCase bool
	add := func(gram sieve.Piece) {
		if gram.Len == sieve.GramLen || gram.Len == sieve.GramLen-1 && r.length == sieve.HeadLen {
			r.sieve.AddGram(gram, anyCase)
		}
	}
	// A character begins earliest when all before it are at their shortest.
	for text := r.text; offsets > 0 && text != ""; {
		char := forms.FirstChar(text)
		anyCase = r.group.style.Has(forms.AnyCase) || !forms.Plain(char[0])
		if forms.Plain(char[0]) {
			r.expand(sieve.Piece{}, text, sieve.GramLen, add)
		} else {
			choices := r.group.spellings(char)
			inner, endings := choices.Grams()
			wanted := r.claim(text, sieve.GramLen, 1<<offsets-1)
			for _, gram := range endings {
				if wanted&(1<<gram.Offset) != 0 {
					r.expand(gram.Piece, text[len(char):], sieve.GramLen, add)
				}
			}
			added := r.innerGrams[choices]
			for ; added < len(inner) && inner[added].Offset < offsets; added++ {
				r.sieve.AddGram(inner[added].Piece, true)
			}
			r.innerGrams[choices] = added
		}
		text, offsets = text[len(char):], offsets-r.group.minLength(char)
	}
}

// addTokenGrams adds every gram of a token, with each character as written or escaped for a URL or JSON.
func (r *registrar) addTokenGrams(token string) {
	for token != "" {
		if isUnreserved(token[0]) {
			r.finishTokenGram(sieve.Piece{}, token, false)
			token = token[1:]
			continue
		}
		char := forms.FirstChar(token)
		token = token[len(char):]
		for _, word := range r.spellInToken(char) {
			for i := range len(word) {
				r.finishTokenGram(sieve.PieceOf(word[i:]), token, true)
			}
		}
	}
}

// finishTokenGram adds the grams that begin with start and go on with a spelling of rest.
func (r *registrar) finishTokenGram(start sieve.Piece, rest string, anyCase bool) {
	for start.Len < sieve.GramLen && rest != "" && isUnreserved(rest[0]) {
		start, rest = start.Append(sieve.Piece{Word: uint64(rest[0]), Len: 1}), rest[1:]
	}
	if start.Len >= sieve.GramLen {
		r.sieve.AddGram(start.Slice(0, sieve.GramLen), anyCase)
	} else if rest != "" {
		char := forms.FirstChar(rest)
		for _, word := range r.spellInToken(char) {
			r.finishTokenGram(start.Append(sieve.PieceOf(word)), rest[len(char):], anyCase)
		}
	}
}

func (r *registrar) spellInToken(char string) []string {
	if r.tokenSpellings[char] == nil {
		r.tokenSpellings[char] = append(forms.ForURLOrJSON(char), char)
	}
	return r.tokenSpellings[char]
}
