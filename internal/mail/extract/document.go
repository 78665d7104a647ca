package extract

import (
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/mail/htmltext"
	"github.com/latchkey/latchkey/internal/mail/vocab"
	"github.com/latchkey/latchkey/internal/text"
)

// reach is how far, in bytes, a candidate looks for evidence on either side.
const reach = 400

// A span is a stretch of a document's text.
type span struct{ start, end int }

// A document is a subject or a body, cut into sentences, with its URLs and known words marked.
type document struct {
	htmltext.Page
	urls      []span
	sentences []span
	hits      []vocab.Hit
	quarters  []int32 // see countQuarters
	length    int     // in words, without the URLs and the footer
	footer    int     // where the small print starts, or the end of the text
	opening   int     // where its first openingWords end, to the sentence
	history   int     // where an earlier mail starts to be quoted, or the end of the text
}

// newDocument indexes a page. In wrapped text a line break need not end a sentence.
func newDocument(page htmltext.Page, wrapped bool, scanner *vocab.Scanner) *document {
	d := &document{Page: page}
	for _, m := range FindURLs(d.Text) {
		d.urls = append(d.urls, span{m.Start, m.End})
	}
	d.quarters = countQuarters(d.Text)
	d.sentences = splitSentences(d.Text, wrapped)
	d.hits = make([]vocab.Hit, 0, len(d.Text)/8)
	for _, sentence := range d.sentences {
		first := len(d.hits)
		d.eachProse(sentence, func(s span) {
			d.hits = scanner.Scan(d.hits, d.Text, s.start, s.end)
			d.length += d.words(s)
		})
		if d.length <= openingWords {
			d.opening = sentence.end
		}
		d.hits = d.hits[:first+len(d.interpret(d.hits[first:], sentence))]
	}
	d.history, d.footer = d.findHistory(), d.findFooter()
	d.eachProse(span{d.footer, len(d.Text)}, func(s span) { d.length -= d.words(s) })
	return d
}

// findFooter returns where the first paragraph of small print starts, if it is near the end.
func (d *document) findFooter() int {
	const longestFooter = 250 // words
	for _, hit := range d.hits {
		if !hit.Role.Has(vocab.Legal) || d.words(span{hit.Start, len(d.Text)}) > longestFooter {
			continue
		}
		from := max(0, hit.Start-reach)
		if i := strings.LastIndex(d.Text[from:hit.Start], "\n\n"); i > 0 {
			return from + i
		}
	}
	return len(d.Text)
}

// findHistory returns where the first quotation starts: at a <blockquote>, a line that starts with
// ">", a mail's header, or a line such as "Kim wrote:" or "-----Original Message-----".
func (d *document) findHistory() int {
	start := len(d.Text)
	if d.Quote > 0 && !isOneValue(d.Text[d.Quote:]) {
		start = d.Quote
	}
	if i := strings.Index(d.Text[:start], "\n> "); i >= 0 && !isOneValue(d.Text[i+len("\n> "):]) {
		start = i
	}
	for _, mark := range []string{"\nFrom: ", "\nVon: ", "\nDe: ", "\nDe : "} {
		if i := strings.Index(d.Text[:start], mark); i >= 0 && isHeaderBlock(d.Text[i+1:]) {
			start = i
		}
	}
	for _, hit := range d.hitsIn(span{0, start}) {
		if hit.Role.Has(vocab.History) {
			if _, right := d.line(span{hit.Start, hit.End}); followsColon(right) || strings.HasSuffix(right, "--") {
				return hit.Start
			}
		}
	}
	return start
}

// isOneValue reports whether a quotation is a single word. That is how Markdown sets a code apart.
func isOneValue(quotation string) bool {
	line, rest, _ := strings.Cut(strings.TrimSpace(quotation), "\n")
	return (!strings.Contains(line, " ") || !strings.ContainsFunc(line, isLower) && hasDigit(line)) && !strings.HasPrefix(rest, ">")
}

// isHeaderBlock reports whether text starts with three lines that each have a name and a colon.
func isHeaderBlock(text string) bool {
	const longestName = 12
	for range 3 {
		line, rest, _ := strings.Cut(text[:min(len(text), reach)], "\n")
		if !strings.Contains(line[:min(len(line), longestName)], ": ") {
			return false
		}
		text = rest
	}
	return true
}

// opensMail reports whether no more than a greeting comes before s.
func (d *document) opensMail(s span) bool { return d.words(span{0, s.start}) <= longestGreeting }

func (d *document) whole() span { return span{0, len(d.Text)} }

func (d *document) slice(s span) string { return d.Text[s.start:s.end] }

// eachProse calls f with the parts of s that are outside URLs.
func (d *document) eachProse(s span, f func(span)) {
	first := sort.Search(len(d.urls), func(i int) bool { return d.urls[i].end > s.start })
	for _, url := range d.urls[first:] {
		if url.start >= s.end {
			break
		}
		if url.start > s.start {
			f(span{s.start, url.start})
		}
		s.start = url.end
	}
	if s.start < s.end {
		f(s)
	}
}

// hitsIn returns the known words that start within s.
func (d *document) hitsIn(s span) []vocab.Hit {
	from := sort.Search(len(d.hits), func(i int) bool { return d.hits[i].Start >= s.start })
	rest := d.hits[from:]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].Start >= s.end })]
}

func (d *document) roles(s span) (roles vocab.Role) {
	for _, hit := range d.hitsIn(s) {
		roles |= hit.Role
	}
	return roles
}

// roleAt returns the roles of the word that starts at an offset.
func (d *document) roleAt(offset int) vocab.Role { return d.roles(span{offset, offset + 1}) }

// roleBefore returns the roles of the word that comes right before s, if it is a known one.
func (d *document) roleBefore(s span) vocab.Role {
	const longestGap = 16 // bytes, for a word's ending and some punctuation
	i := sort.Search(len(d.hits), func(i int) bool { return d.hits[i].Start >= s.start }) - 1
	if i < 0 || s.start-d.hits[i].End > longestGap || d.words(span{d.hits[i].End, s.start}) > 0 {
		return 0
	}
	return d.hits[i].Role
}

// roleAfter returns the roles of the word that follows s after one blank at most.
func (d *document) roleAfter(s span) vocab.Role { return d.roles(span{s.end, s.end + 2}) }

// first returns the first word in s that has one of the roles.
func (d *document) first(roles vocab.Role, s span) (vocab.Hit, bool) {
	for _, hit := range d.hitsIn(s) {
		if hit.Role.Has(roles) {
			return hit, true
		}
	}
	return vocab.Hit{}, false
}

// last is the counterpart of first.
func (d *document) last(roles vocab.Role, s span) (vocab.Hit, bool) {
	for _, hit := range slices.Backward(d.hitsIn(s)) {
		if hit.Role.Has(roles) {
			return hit, true
		}
	}
	return vocab.Hit{}, false
}

func (d *document) count(roles vocab.Role, s span) (n int) {
	for _, hit := range d.hitsIn(s) {
		if hit.Role.Has(roles) {
			n++
		}
	}
	return n
}

// before returns the text from the start of a sentence up to s: of the sentence that s is in
// when back is 0, of the one before when it is 1, and so on.
func (d *document) before(s span, back int) span {
	i := sort.Search(len(d.sentences), func(i int) bool { return d.sentences[i].start > s.start }) - 1
	if i < 0 {
		return span{s.start, s.start}
	}
	return span{max(d.sentences[max(0, i-back)].start, s.start-reach), s.start}
}

// after is the counterpart of before.
func (d *document) after(s span, ahead int) span {
	i := sort.Search(len(d.sentences), func(i int) bool { return d.sentences[i].end >= s.end })
	if i == len(d.sentences) {
		return span{s.end, s.end}
	}
	return span{s.end, min(d.sentences[min(len(d.sentences)-1, i+ahead)].end, s.end+reach)}
}

func (d *document) sentenceOf(hit vocab.Hit) span {
	s := span{hit.Start, hit.End}
	return span{d.before(s, 0).start, d.after(s, 0).end}
}

// line returns the text of the line before and after s.
func (d *document) line(s span) (left, right string) {
	left, right = d.Text[max(0, s.start-reach):s.start], d.Text[s.end:min(len(d.Text), s.end+reach)]
	right, _, _ = strings.Cut(right, "\n")
	return left[strings.LastIndexByte(left, '\n')+1:], right
}

// standsAlone reports whether s has a line to itself, but for decoration.
func (d *document) standsAlone(s span) bool {
	left, right := d.line(s)
	return !hasText(left) && !hasText(right)
}

// emphasis returns how strongly s is set apart from the text around it.
func (d *document) emphasis(s span) htmltext.Level {
	const slack = 4 // for brackets or a prefix
	i := sort.Search(len(d.Emphases), func(i int) bool { return d.Emphases[i].End > s.start })
	if i < len(d.Emphases) && d.Emphases[i].Start < s.end &&
		d.Emphases[i].Start >= s.start-slack && d.Emphases[i].End <= s.end+slack {
		return d.Emphases[i].Level
	}
	return htmltext.Plain
}

// anchorAt returns the link whose text includes an offset.
func (d *document) anchorAt(offset int) (htmltext.Anchor, bool) {
	i := sort.Search(len(d.Anchors), func(i int) bool { return d.Anchors[i].End > offset })
	if i == len(d.Anchors) || d.Anchors[i].Start > offset {
		return htmltext.Anchor{}, false
	}
	return d.Anchors[i], true
}

// words counts the words that start within s. Where a script has no blanks, it estimates.
func (d *document) words(s span) int {
	return int(d.quarters[max(s.start, s.end)]-d.quarters[s.start]) / 4
}

// countQuarters returns, for each offset in source, how many quarters of a word start before it.
// A character of a script without blanks is one quarter, or two if it is Chinese.
func countQuarters(source string) []int32 {
	counts := make([]int32, len(source)+1)
	count, inWord := int32(0), false
	for i := 0; i < len(source); {
		r, size := text.Fold(source[i:])
		switch {
		case text.Unspaced(r):
			if count++; unicode.Is(unicode.Han, r) {
				count++
			}
			inWord = false
		case isText(r):
			if !inWord {
				count += 4
			}
			inWord = true
		case !strings.ContainsRune("'.:@_-", r) && r != text.Ignored && !isLetterOrMark(r):
			inWord = false
		}
		for range size {
			i++
			counts[i] = count
		}
	}
	return counts
}

func isText(r rune) bool {
	return isAlnum(r) || r >= utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func hasText(s string) bool { return strings.ContainsFunc(s, isText) }

// followsColon reports whether a colon or an arrow comes after the last word of left.
func followsColon(left string) bool {
	tail := left[len(strings.TrimRightFunc(left, func(r rune) bool { return !isText(r) })):]
	return strings.ContainsAny(tail, ":：→👉") || strings.Contains(tail, " -> ")
}

func lastWord(s string) string { return s[len(strings.TrimRightFunc(s, isLetterOrMark)):] }

func isLetterOrMark(r rune) bool {
	return isLetter(r) || r >= utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsMark(r))
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}
