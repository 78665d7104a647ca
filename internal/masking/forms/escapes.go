package forms

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// escapes returns what a single encoder may write for char, in lower case.
//
// A doubled quote or backslash is left out: in a run of them each could be single or doubled, and
// the readings would multiply. Package forms doubles them throughout a secret, as encoders do.
func escapes(char string) []string {
	words := format([]byte(char), "%%%02x", "=%02x", `\x%02x`, `\%03o`)

	r, size := utf8.DecodeRuneInString(char)
	if r == utf8.RuneError && size == 1 {
		// A byte that is not UTF-8 is replaced, or kept as one of Python's lone surrogates.
		return append(words, "\ufffd", `\ufffd`, fmt.Sprintf(`\udc%02x`, char[0]))
	}
	words = append(words, format(utf16.Encode([]rune{r}), `\u%04x`, "&#%d;")...)
	words = append(words, format([]rune{r}, `\u%08x`, `\u{%x}`, "&#%d;", "&#%03d;", "&#x%x;", "&#x%02x;")...)
	switch {
	case r > unicode.MaxLatin1:
		words = append(words, format(utf16.Encode([]rune{r}), "%%u%04x")...) // JavaScript's escape
		words = append(words, format([]rune{r}, `\x{%x}`, "&#x%04x;")...)
	case r > unicode.MaxASCII:
		words = append(words, format([]rune{r}, "%%%02x", "=%02x", `\x%02x`, `\%03o`, `\x{%x}`)...) // as Latin-1
	}
	if !unicode.IsControl(r) && r != '\\' {
		words = append(words, `\`+char)
	}
	words = append(words, entities(char)...)
	return append(words, shorthands(r)...)
}

// ForURLOrJSON returns the escapes that a URL or JSON may have for char, in lower case.
func ForURLOrJSON(char string) []string {
	r, _ := utf8.DecodeRuneInString(char)
	words := append(format([]byte(char), "%%%02x"), format(utf16.Encode([]rune{r}), `\u%04x`)...)
	if unicode.IsControl(r) {
		return append(words, shorthands(r)...)
	}
	if r < utf8.RuneSelf {
		words = append(words, `\`+char)
	}
	return words
}

// format writes all of units in each of the notations.
func format[Unit byte | uint16 | rune](units []Unit, notations ...string) []string {
	words := make([]string, len(notations))
	for i, notation := range notations {
		for _, unit := range units {
			words[i] += fmt.Sprintf(notation, unit)
		}
	}
	return words
}

// shorthands returns the escapes that only r has.
func shorthands(r rune) []string {
	const controls, letters = "\x00\a\b\t\n\v\f\r\x1b", "0abtnvfre"
	if i := strings.IndexRune(controls, r); i >= 0 {
		return []string{`\` + letters[i:i+1]}
	}
	switch r {
	case ' ':
		return []string{"+"}
	case '\'':
		return []string{`'\''`, `'"'"'`} // a shell leaves the quotes, and enters them again
	}
	return nil
}

// nested returns escapes, and what becomes of them under one or two more encoders: a URL in a URL,
// JSON in JSON, HTML in a log record.
func nested(escapes []string) []string {
	outer := outerEncoders()
	twice := encodeAll(escapes, slices.Concat(outer.common, outer.rare))
	return slices.Concat(escapes, twice, encodeAll(twice, outer.common), inReports(escapes))
}

// inReports returns what becomes of backslash escapes in a test report, which keeps its data as JSON in
// an HTML attribute. That data may be HTML itself, as in pytest-html, or JSON, as in mochawesome.
func inReports(escapes []string) []string {
	asJSON := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	var words []string
	for _, escape := range escapes {
		if escape[0] != '\\' || !strings.ContainsAny(escape, `"'&<>`) {
			continue
		}
		for _, asHTML := range []func(string) string{html.EscapeString, pythonHTML} {
			for _, data := range []string{escape, asJSON(escape), asHTML(escape), asHTML(asJSON(escape))} {
				words = append(words, asHTML(asJSON(data)))
			}
		}
	}
	return words
}

// pythonHTML is [html.EscapeString] with the entities for quotes that Python and React write.
func pythonHTML(text string) string {
	return strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#x27;").Replace(html.EscapeString(text))
}

// encodeAll returns the distinct results of the encoders on the words that they change.
func encodeAll(words []string, encoders []*strings.Replacer) []string {
	var encoded []string
	for _, word := range words {
		for _, encoder := range encoders {
			if result := encoder.Replace(word); result != word {
				encoded = append(encoded, result)
			}
		}
	}
	slices.Sort(encoded)
	return slices.Compact(encoded)
}

// encoders rewrite text that is already escaped. Any may be the second layer, but only the common
// ones the third, which keeps a character's spellings to a few hundred.
type encoders struct{ common, rare []*strings.Replacer }

var outerEncoders = sync.OnceValue(func() encoders {
	const (
		unsafeInURL = " \"%<>[\\]^`{|}"
		reserved    = "#$&+,/:;=?@"
	)
	backslash := func(chars string) []string { return escaping(chars, `\%c`) }
	unicode := func(chars string) []string { return escaping(chars, `\u%04x`) }
	percent := func(chars string) []string { return escaping(chars, "%%%02x") }
	markup := func(more ...string) *strings.Replacer {
		return encoder([]string{"&", "&amp;", "<", "&lt;", ">", "&gt;"}, more)
	}
	return encoders{
		common: []*strings.Replacer{
			encoder(percent(unsafeInURL + reserved + "!'()*")), // most URL encoders
			encoder(backslash(`\"`)),                           // JSON, and Go's %q
			encoder(backslash(`\"`), unicode("&<>")),           // Go's JSON
		},
		rare: []*strings.Replacer{
			encoder([]string{" ", "+"}, percent(unsafeInURL+reserved+"!'()*~")), // forms
			encoder(percent(unsafeInURL + reserved)),                            // encodeURIComponent
			encoder(percent(unsafeInURL)),                                       // encodeURI
			encoder(percent(unsafeInURL + "#'();,/?!*")),                        // Go's url.PathEscape
			encoder(backslash(`\"/`)),                                           // PHP's JSON
			encoder(backslash(`\"`), unicode("&<>='")),                          // Gson
			encoder(backslash(`\`), unicode("\"&<>'+`")),                        // .NET's JSON
			encoder(backslash(`\'`)),                                            // Python's repr
			encoder(backslash(`\'"`)),                                           // addslashes, MySQL
			encoder(backslash(" !\"#$&'()*,;<>?[\\]^`{|}")),                     // printf %q
			encoder(backslash(" !\"$&'()*,;<>?[\\]^`{|}")),                      // the same since bash 4.4
			encoder(backslash("\\\"$`")),                                        // a shell's double quotes
			encoder([]string{"'", `'\''`}),                                      // a shell's single quotes
			encoder([]string{"'", `'"'"'`}),                                     // Python's shlex
			encoder([]string{"=", "=3d"}),                                       // quoted-printable
			markup(),                                                            // XML text
			markup(`"`, "&#34;", "'", "&#39;", "+", "&#43;"),                    // Go
			markup(`"`, "&quot;", "'", "&#39;"),                                 // .NET, Java
			markup(`"`, "&quot;", "'", "&#x27;"),                                // Python, React
			markup(`"`, "&quot;", "'", "&#039;"),                                // PHP
			markup(`"`, "&quot;", "'", "&apos;"),                                // XML attributes
		},
	}
})

func encoder(pairs ...[]string) *strings.Replacer {
	return strings.NewReplacer(slices.Concat(pairs...)...)
}

// escaping pairs each of chars with its escape in the notation.
func escaping(chars, notation string) []string {
	var pairs []string
	for _, char := range chars {
		pairs = append(pairs, string(char), fmt.Sprintf(notation, char))
	}
	return pairs
}

// entities returns the named character references for char, in lower case.
func entities(char string) []string { return entitiesByChar()[char] }

// entitiesByChar turns entityNames around: package html looks up names, but does not list them.
var entitiesByChar = sync.OnceValue(func() map[string][]string {
	byChar := make(map[string][]string)
	for name := range strings.FieldsSeq(entityNames) {
		entity := "&" + name + ";"
		char := html.UnescapeString(entity)
		byChar[char] = append(byChar[char], strings.ToLower(entity))
	}
	return byChar
})

// entityNames holds the names that encoders write: HTML 5's for ASCII, then all of HTML 4's.
const entityNames = `
	Tab NewLine excl quot num dollar percnt amp apos lpar rpar ast plus comma period sol colon
	semi lt equals gt quest commat lbrack lsqb bsol rbrack rsqb Hat lowbar grave lbrace lcub vert
	verbar rbrace rcub

	nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn
	sup2 sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave
	Aacute Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml
	ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN
	szlig agrave aacute acirc atilde auml aring aelig ccedil egrave eacute ecirc euml igrave
	iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash ugrave uacute ucirc
	uuml yacute thorn yuml OElig oelig Scaron scaron Yuml fnof circ tilde Alpha Beta Gamma Delta
	Epsilon Zeta Eta Theta Iota Kappa Lambda Mu Nu Xi Omicron Pi Rho Sigma Tau Upsilon Phi Chi Psi
	Omega alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho
	sigmaf sigma tau upsilon phi chi psi omega thetasym upsih piv ensp emsp thinsp zwnj zwj lrm
	rlm ndash mdash lsquo rsquo sbquo ldquo rdquo bdquo dagger Dagger bull hellip permil prime
	Prime lsaquo rsaquo oline frasl euro image weierp real trade alefsym larr uarr rarr darr harr
	crarr lArr uArr rArr dArr hArr forall part exist empty nabla isin notin ni prod sum minus
	lowast radic prop infin ang and or cap cup int there4 sim cong asymp ne equiv le ge sub sup
	nsub sube supe oplus otimes perp sdot lceil rceil lfloor rfloor lang rang loz spades clubs
	hearts diams`
