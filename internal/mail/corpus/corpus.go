// Package corpus holds the mails that extraction is fitted to. They are
// model-written and model-labelled.
//
// The mails are in the folder "cases". A case is a subject after "== ", and the lines below it:
//
//	== Sign in to Kite
//	Your code is [[{d4}]]. Order {d6} has nothing to do with it.
//
// Double brackets mark the right code or link, and a mail without them has none. A body that
// starts with "<" and a letter is HTML. A line that starts with "//" is a comment. Braces hold a
// value that is drawn at random, as an alphabet and a length:
//
//	{d6}   digits                  {U6}   capitals         {l6}   small letters
//	{A6}   capitals and digits     {a6}   small letters and digits
//	{m6}   letters and digits      {h32}  hexadecimal      {b43}  URL-safe base64
//
// They may also hold one of these names:
//
//	{code}   the right code again or, if none is marked, six digits that are the right code
//	{link}   likewise the right link; if none is marked, its URL has a token and says nothing
//	{url}    another URL of that kind
//	{uuid}   a UUID
//	{legal}  a long footer        {prose}  several paragraphs on nothing much
//	{user}   the recipient's name {other}  somebody else's
//	{host}   the site's host and port, which also stands for kite.example in every URL
//	{date}   a date
//
// A right answer must be found whatever value is drawn. Where only its looks can tell, as in a
// language with no word list, write the value out. Each case is also tried amid bystanders: a
// greeting, a host, a date, an id and a tracked link.
package corpus

import (
	"embed"
	"fmt"
	"hash/fnv"
	"html"
	"io/fs"
	"math/rand/v2"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/latchkey/latchkey/internal/mail/extract"
	"github.com/latchkey/latchkey/internal/mail/htmltext"
)

//go:embed cases/*.txt
var files embed.FS

// A Case is a mail whose values are yet to be drawn.
type Case struct {
	Place         string // its file and line
	Subject, Body string
}

// Cases returns all the cases.
func Cases() []Case {
	var cases []Case
	names, _ := fs.Glob(files, "cases/*.txt") // only a bad pattern fails
	for _, name := range names {
		file, _ := files.ReadFile(name) // it is compiled in
		for i, line := range strings.Split(strings.ReplaceAll(string(file), "\r\n", "\n"), "\n") {
			if subject, ok := strings.CutPrefix(line, "== "); ok {
				cases = append(cases, Case{Place: fmt.Sprintf("%s:%d", name, i+1), Subject: subject})
			} else if len(cases) > 0 && !strings.HasPrefix(line, "//") {
				cases[len(cases)-1].Body += line + "\n"
			}
		}
	}
	for i := range cases {
		cases[i].Body = strings.TrimRight(cases[i].Body, "\n")
	}
	return cases
}

// A Mail is a case with its values drawn, and its right answers, which may be empty.
type Mail struct {
	To, Subject, Body string
	Code, Link        string
}

// Mails returns the case in each of its forms, with ordinary values and with unlucky ones. They
// depend on nothing but the case's own text and the seeds: one for the bystanders, and one for all
// other values.
func (c Case) Mails(seed, bystanderSeed uint64) []Mail {
	hash := fnv.New64a()
	hash.Write([]byte(c.Subject + c.Body))
	values, others := drawer{rand.NewPCG(hash.Sum64(), seed)}, drawer{rand.NewPCG(bystanderSeed, hash.Sum64())}
	var mails []Mail
	add := func(l luck, form int) {
		b := others.bystanders()
		forms := []func(Mail) Mail{asWritten, asHTML, wrappedAndDecomposed, withFooter, b.surround}
		mails = append(mails, forms[form](values.mail(c, l, b)))
	}
	const forms = 5
	for form := range forms {
		add(ordinary, form)
	}
	for l := ordinary + 1; l < lucks && !mails[0].IsOrdinary(); l++ {
		add(l, 0)
		add(l, 1+int(l)%(forms-1))
	}
	return mails
}

// IsOrdinary reports whether m holds neither a code nor an action link.
func (m Mail) IsOrdinary() bool { return m.Code == "" && m.Link == "" }

// Find returns what extraction makes of m.
func (m Mail) Find() extract.Result { return extract.Find(m.message()) }

// A Question is the choice of a mail's code or of its link.
type Question struct {
	Answer     string // empty for none
	Candidates []extract.Candidate
}

// FittedSeeds is how many seeds, from 0 on, the weights are fitted to.
const FittedSeeds = 2

// Questions returns the choices that the weights are fitted to.
func (c Case) Questions() []Question {
	var questions []Question
	for seed := range uint64(FittedSeeds) {
		for _, m := range c.Mails(seed, seed) {
			questions = append(questions, m.Questions()...)
		}
	}
	return questions
}

// Questions returns the two choices that m sets.
func (m Mail) Questions() []Question {
	codes, links := extract.Explain(m.message(), m.Code)
	return []Question{{m.Code, codes}, {m.Link, links}}
}

func (m Mail) message() extract.Message {
	message := extract.Message{To: []string{m.To}, Subject: m.Subject, Text: m.Body}
	if m.isHTML() {
		message.Page = htmltext.Render(m.Body)
		message.Text = message.Page.Text
	}
	return message
}

var (
	firstTag   = regexp.MustCompile(`^<[a-z][a-z0-9]*[ >]`)
	writtenURL = regexp.MustCompile(`https?://(?:\[::1\])?[!#-%'*-;=?-Z^-~&]*[\w/=-]`)
)

func (m Mail) isHTML() bool { return firstTag.MatchString(m.Body) }

func asWritten(m Mail) Mail { return m }

// asHTML marks plain text up as a mail program would.
func asHTML(m Mail) Mail {
	if m.isHTML() || strings.Contains(m.Body, "<http") {
		return m
	}
	body := strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(writtenURL.ReplaceAllString(m.Body, "\x00$0\x00"))
	pieces := strings.Split(body, "\x00")
	for i := 1; i < len(pieces); i += 2 {
		pieces[i] = fmt.Sprintf(`<a href="%s">%[1]s</a>`, html.EscapeString(pieces[i]))
	}
	m.Body = "<p>" + strings.NewReplacer("\n\n", "<p>", "\n", "<br>").Replace(strings.Join(pieces, ""))
	return m
}

// wrappedAndDecomposed breaks long lines, and writes accents apart from their letters.
func wrappedAndDecomposed(m Mail) Mail {
	if !m.isHTML() && !strings.Contains(m.Body, "<http") {
		m.Body = wrap(m.Body)
	}
	m.Subject, m.Body = norm.NFD.String(m.Subject), norm.NFD.String(m.Body)
	return m
}

// wrap breaks lines at blanks, but not those of a quotation or between the groups of a code.
func wrap(text string) string {
	const width = 72
	isInGroup := func(c byte) bool { return '0' <= c && c <= '9' || 'A' <= c && c <= 'Z' }
	body, lineStart, blank := []byte(text), 0, -1
	for i := 1; i < len(body)-1; i++ {
		switch {
		case body[i] == '\n':
			lineStart, blank = i+1, -1
		case body[i] == ' ' && (!isInGroup(body[i-1]) || !isInGroup(body[i+1])):
			blank = i
		case i-lineStart >= width && blank >= 0 && body[lineStart] != '>':
			body[blank], lineStart, blank = '\n', blank+1, -1
		}
	}
	return string(body)
}

// withFooter adds the numbers and the link that mail in any language ends with.
func withFooter(m Mail) Mail {
	if m.isHTML() {
		m.Body += `<p><a href="https://kite.example">Kite</a> © 2026<br>4100 Harbour Rd, Springfield 94107<br>+1 555 014 2290`
	} else {
		m.Body += "\n\nKite © 2026\n4100 Harbour Rd, Springfield 94107\n+1 555 014 2290\nhttps://kite.example"
	}
	return m
}
