package words

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// find returns the text of the line's terms that have the class.
func find(line string, class Class) []string {
	var s Scanner
	var found []string
	for _, term := range s.Scan(line) {
		if term.Is(class) {
			found = append(found, line[term.Start:term.End])
		}
	}
	return found
}

func TestSpellingDoesNotMatter(t *testing.T) {
	for _, label := range []string{
		"I'm not a robot", "I’M NOT A ROBOT", "I'm\u00a0not a ro\u00adbot", "Ｉ'ｍ not a robot",
		"Não sou um robô", "Na\u0303o sou um robo\u0302", "nao sou um robo", "BEN ROBOT DEĞİLİM", "로봇이아닙니다",
	} {
		assert.Equal(t, []string{label}, find("> "+label+" <", Label))
	}
}

func TestCamelCaseIsReadBothWays(t *testing.T) {
	assert.Equal(t, []string{"reCAPTCHA", "DataDome", "Captcha"}, find("reCAPTCHA, DataDome, onCaptchaExpired", Wall))
	assert.Equal(t, []string{"Expired"}, find("onCaptchaExpired", Fail))
}

func TestTheLinesLanguageDecidesWhatAWordMeans(t *testing.T) {
	assert.Equal(t, []string{"no"}, find("there was no captcha", Not))
	assert.Empty(t, find("o teste parou no captcha", Not))
}

func TestAPhraseEndsAtPunctuationUnlessItIsAWalls(t *testing.T) {
	assert.Empty(t, find("we went, past caring", Passed))
	assert.Empty(t, find("I am not. A robot is", Label))
	assert.Len(t, find("Zeigen Sie, dass Sie ein Mensch, sind", Label), 1)
}

func TestAWallsPhraseIsNotCutByAnother(t *testing.T) {
	assert.Equal(t, []string{"bot check"}, find("a bot check", Wall))
}

func TestUnknownCharactersInARowAreOneWord(t *testing.T) {
	var s Scanner
	assert.Len(t, s.Scan("苹果香蕉人机验证"), 2)
}

func TestPunctuation(t *testing.T) {
	var s Scanner
	var pauses []Pause
	terms := s.Scan(`aa bb, cc - dd. ee... ff 3.5 "gg" 。hh...`)
	for _, term := range terms {
		pauses = append(pauses, term.Pause)
	}
	assert.Equal(t, []Pause{NoPause, NoPause, Comma, Colon, FullStop, NoPause, NoPause, NoPause, NoPause, FullStop}, pauses)
	assert.True(t, terms[8].Quoted && terms[8].Closed)
	assert.True(t, terms[9].Closed)
	assert.False(t, terms[4].Closed)
	assert.Zero(t, Classes(terms))
}

func TestExpand(t *testing.T) {
	assert.ElementsMatch(t, []string{"a c", "a cs", "b c", "b cs"}, expand("(a|b) c(s|)"))
}

func TestLoadNamesTheFaultInAFile(t *testing.T) {
	for text, want := range map[string]string{
		"[wal] word":  `"wal" is neither a class nor a vendor`,
		"[wall] (a|b": "unbalanced brackets",
	} {
		_, err := load(fstest.MapFS{"languages/xx.txt": {Data: []byte(text)}})
		assert.ErrorContains(t, err, "languages/xx.txt")
		assert.ErrorContains(t, err, want)
	}
}

func TestEveryLanguageHasABit(t *testing.T) {
	names, err := files.ReadDir("languages")
	require.NoError(t, err)
	assert.Less(t, len(names), 64)
}
