package words

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/latchkey/latchkey/internal/wall/vendors"
)

//go:embed languages/*.txt
var files embed.FS

// languages is a set of language files, a bit each.
type languages uint64

const (
	english       languages = 1
	everyLanguage           = ^languages(0)
)

// A Vocabulary is the phrases of every language and the names of every vendor. It is read from its
// files when a line is first scanned.
type Vocabulary struct{ trie func() *trie }

var builtIn = NewVocabulary()

// NewVocabulary returns the built-in vocabulary with the names and phrases of a user's own vendors.
func NewVocabulary(own ...*vendors.Vendor) *Vocabulary {
	return &Vocabulary{sync.OnceValue(func() *trie {
		t, err := load(files)
		if err != nil {
			panic(err) // the files are embedded, so a malformed one cannot pass the tests
		}
		for _, v := range own {
			t.addTexts(v.OwnNames, meaning{Wall, v, everyLanguage})
			t.addTexts(v.OwnPhrases, meaning{Puzzle, v, everyLanguage})
		}
		return t
	})}
}

func load(fsys fs.FS) (*trie, error) {
	t := newTrie()
	for _, v := range vendors.All() {
		t.addPatterns(v.Names, meaning{Wall, v, everyLanguage})
		t.addPatterns(v.Homonyms, meaning{Homonym, v, everyLanguage})
		t.addPatterns(v.Brands, meaning{Brand, v, everyLanguage})
	}
	names, _ := fs.Glob(fsys, "languages/*.txt") // the pattern is well formed
	for i, name := range names {
		language := english << (i + 1)
		switch name {
		case "languages/en.txt":
			language = english
		case "languages/shared.txt":
			language = everyLanguage
		}
		text, err := fs.ReadFile(fsys, name)
		if err == nil {
			err = t.addFile(string(text), language)
		}
		if err != nil {
			return nil, fmt.Errorf("words: %s: %w", name, err)
		}
	}
	return t, nil
}

// addFile reads lines of patterns. A line that starts "[class class vendor]" says what the patterns
// on it and below it mean.
func (t *trie) addFile(text string, language languages) error {
	var m meaning
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") {
			continue
		}
		if strings.HasPrefix(line, "[") {
			var heading string
			heading, line, _ = strings.Cut(line[1:], "]")
			m = meaning{languages: language}
			for name := range strings.FieldsSeq(heading) {
				m.class |= sections[name]
				if sections[name] != 0 {
					continue
				}
				if m.vendor = vendors.ByID(name); m.vendor == nil {
					return fmt.Errorf("%q is neither a class nor a vendor", name)
				}
			}
		}
		if strings.Count(line, "(") != strings.Count(line, ")") {
			return fmt.Errorf("unbalanced brackets in %q", line)
		}
		t.addPatterns(line, m)
	}
	return nil
}

func (t *trie) addPatterns(list string, m meaning) {
	var f folded
	for pattern := range strings.SplitSeq(list, ",") {
		for _, phrase := range expand(pattern) {
			f.fold(phrase, wildcard)
			t.add(&f, m)
		}
	}
}

// addTexts adds phrases in which no character is special.
func (t *trie) addTexts(texts []string, m meaning) {
	var f folded
	for _, text := range texts {
		// "ShopGuard" is two words, and "shopguard" one.
		for _, spelling := range []string{text, strings.ToLower(text)} {
			f.fold(spelling, -1)
			t.add(&f, m)
		}
	}
}

// expand writes out a pattern's "(this|that|)" groups, which do not nest.
func expand(pattern string) []string {
	before, rest, ok := strings.Cut(pattern, "(")
	if !ok {
		return []string{pattern}
	}
	group, after, _ := strings.Cut(rest, ")")
	var phrases []string
	for _, tail := range expand(after) {
		for choice := range strings.SplitSeq(group, "|") {
			phrases = append(phrases, before+choice+tail)
		}
	}
	return phrases
}
