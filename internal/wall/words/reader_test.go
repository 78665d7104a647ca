package words_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/wall"
	"github.com/latchkey/latchkey/internal/wall/words"
)

func read(text string) *words.Reader {
	var s words.Scanner
	var r words.Reader
	for line := range strings.Lines(text) {
		r.Read(s.Scan(line))
	}
	return &r
}

func TestStances(t *testing.T) {
	for want, texts := range map[words.Stance][]string{
		words.Supposed: {"In case a captcha opens, end the run", "Solve the captcha if shown", "Expected: captcha", "The captcha should be off", "Stop when a captcha is shown"},
		words.Subject:  {"The captcha icon is blurry", "An article about captchas", "Settings: captcha", "I typed 'captcha' in the box"},
		words.Denied:   {"We met no captcha", "captchaShown=false", "Ruled out: captcha", "I saw no banner or a captcha", "A bug rather than a captcha"},
		words.Cleared:  {"The captcha let me in", "A captcha opened and went away", "After solving the captcha"},
		words.Named:    {"A captcha, of all things"},
		words.Seen:     {"A captcha opened", "I did not attempt the captcha"},
		words.Blocking: {"Blocked: captcha", "I did not try to solve the captcha", "The captcha was solved, but it came back", "Captcha passed: false"},
	} {
		for _, text := range texts {
			if mentions := read(text).Mentions; assert.Len(t, mentions, 1, text) {
				assert.Equal(t, want, mentions[0].Stance, text)
			}
		}
	}
}

func TestMentionSaysWhereItStands(t *testing.T) {
	const line = "Then the Cloudflare bot check opened"
	m := read("Opened the shop\n" + line).Mentions[0]
	assert.Equal(t, 1, m.Line)
	assert.Equal(t, "Cloudflare bot check", line[m.Start:m.End])
	assert.Equal(t, "cloudflare", m.Vendor.ID)
}

func TestOnlyALaterPassTakesBackAWall(t *testing.T) {
	assert.Empty(t, read("hCaptcha opened\nClicked the box\nThe captcha was accepted").Standing())
	assert.Len(t, read("The captcha was accepted\nClicked Pay\nhCaptcha opened").Standing(), 1)
	assert.Len(t, read("hCaptcha blocked the payment\nreCAPTCHA was accepted").Standing(), 1)
}

func TestKindOfFailure(t *testing.T) {
	for text, want := range map[string][2]bool{
		"I could not sign in":          {true, false},
		"The dashboard never appeared": {true, false},
		"The heading has a typo":       {false, true},
		"There is no typo":             {false, false},
	} {
		r := read(text)
		assert.Equal(t, want, [2]bool{r.Stalled, r.Defect}, text)
	}
}

func TestReports(t *testing.T) {
	data, err := os.ReadFile("testdata/reports.tsv")
	require.NoError(t, err)
	rows := slices.DeleteFunc(slices.Collect(strings.Lines(string(data))), func(row string) bool { return row[0] == '#' })
	require.NotEmpty(t, rows)
	finder, walls := wall.NewFinder(), 0
	for _, row := range rows {
		want, text, _ := strings.Cut(strings.TrimSpace(row), "\t")
		got := "-"
		if found, ok := finder.Find(wall.Run{Summary: text}); ok {
			got = found.Vendor.ID
			walls++
		}
		assert.Equal(t, want, got, text)
	}
	t.Logf("%d summaries: %d with a wall, %d without", len(rows), walls, len(rows)-walls)
}
