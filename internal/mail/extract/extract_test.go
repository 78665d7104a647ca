package extract_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/latchkey/latchkey/internal/mail/corpus"
	"github.com/latchkey/latchkey/internal/mail/extract"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

// Which candidate wins is tested on the corpus, in corpus_test.go. These tests hold the rest.

func TestMain(m *testing.M) {
	testenv.SeedProperties()
	m.Run()
}

// Neither of these URLs says what it is for.
const (
	right = "https://x.example/a/Qm7Zk2Xw9Lp4Rt8V"
	wrong = "https://x.example/b/Hn3Vc8Jd5Ks1Wq6Y"
)

// find examines a mail whose body is HTML if it starts with a tag. RIGHT and WRONG stand for the URLs.
func find(subject, body string) extract.Result {
	return corpus.Mail{Subject: subject, Body: strings.NewReplacer("RIGHT", right, "WRONG", wrong).Replace(body)}.Find()
}

func TestCodeIsWhatOneWouldType(t *testing.T) {
	for written, want := range map[string]string{
		"004821": "004821", "000000": "000000", "2024": "2024", "48120937": "48120937",
		"481 207": "481207", "481-207": "481207", "481\u202f207": "481207", "481 - 207": "481207", "48 12 07": "481207",
		"4 8 1 2": "4812", "G-481207": "481207", "OTP=481207": "481207", "48\u200b12\u206007": "481207",
		"٤٨١٢٠٧": "481207", "۴۸۱۲": "4812", "४८१२०७": "481207", "４８１２ＡＢ": "4812AB", "𝟜𝟠𝟙𝟚": "4812",
		"K7P2QX": "K7P2QX", "K7P 2QX": "K7P2QX", "k7p2qx": "k7p2qx", "AB1234": "AB1234", "MOLE47": "MOLE47", "ABC-123": "ABC-123",
		"NQPV-LPSP": "NQPV-LPSP", "BAKO-DUMI": "BAKO-DUMI", "W3D-9KA": "W3D-9KA", "RATOMI": "RATOMI", "kIzUMa": "kIzUMa", "kizuma": "kizuma",
		"calm-otter-plum": "calm-otter-plum", "4f2a81c077ac01fe228f": "4f2a81c077ac01fe228f",
		"2b1f6c1e-77aa-4c1b-9d0e-5f3a2c9b8e41": "2b1f6c1e-77aa-4c1b-9d0e-5f3a2c9b8e41",
		"-Qm7Zk2X--w9Lp4Rt8VHn3Vc_":            "-Qm7Zk2X--w9Lp4Rt8VHn3Vc_",
	} {
		assert.Equal(t, want, find("Hello", "Your login code:\n\n"+written+"\n\nThanks").Code, written)
	}
	assert.Equal(t, "4821", find("Hi", "<p>Code<table><tr><td><p>4<td><p>8<td><p>2<td><p>1</table>").Code)
}

func TestEveryFourDigitCodeAndRoundNumberIsFound(t *testing.T) {
	var codes []string
	for n := range 10_000 {
		codes = append(codes, fmt.Sprintf("%04d", n))
	}
	for n := range 1000 {
		codes = append(codes, fmt.Sprintf("%03d000", n))
	}
	for _, wording := range []string{"%s is your Acme verification code.", "Your code is %s.", "Enter %s to go on."} {
		for _, code := range codes {
			require.Equal(t, code, find("Sign in to Acme", fmt.Sprintf(wording, code)).Code, wording)
		}
	}
}

// value draws from one of the alphabets that senders use. The few values that spell a word of the
// vocabulary, or end as English words do, cannot be told from that word, and the last letter rules them out.
func value(t *rapid.T, shortest, longest int) string {
	alphabet := rapid.SampledFrom([]string{"[0-9]", "[A-Z]", "[a-z]", "[A-Z0-9]", "[a-z0-9]", "[0-9a-f]", "[A-Za-z0-9]"}).Draw(t, "alphabet")
	last := map[bool]string{true: "[0-9]", false: "[qQ]"}[strings.Contains(alphabet, "0") && rapid.Bool().Draw(t, "ends in a digit")]
	return rapid.StringMatching(fmt.Sprintf("%s{%d,%d}%s", alphabet, shortest-1, longest-1, last)).Draw(t, "value")
}

func TestPresentedValuesAreFoundWhateverTheyAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		code := value(t, 4, 12)
		for _, wording := range []string{
			"Your verification code is %s.", "%s is your Acme verification code.", "Code: %s", "<p>Enter this code:<h1>%s</h1>",
			"Ihr Bestätigungscode lautet %s.", "您的验证码是%s，请勿泄露。",
		} {
			require.Equal(t, code, find("Sign in to Acme", fmt.Sprintf(wording, code)).Code, wording)
		}
		token := value(t, 10, 40)
		for _, url := range []string{"https://x.example/s/", "https://x.example/go?t=", "https://x.example/verify/"} {
			for _, wording := range []string{"Click this link to sign in: %s", "<p><a href=%s>Confirm your email</a>"} {
				require.Equal(t, url+token, find("Welcome", fmt.Sprintf(wording, url+token)).Link, wording)
			}
		}
	})
}

func TestCodesListsFiveWithTheNamedOneFirst(t *testing.T) {
	found := find("Hello", "Take 1111 and 2222 and 1111 and 3333 and 4444 and 5555 and 123 and 123456789. Your code is 4821.")
	assert.Equal(t, []string{"4821", "1111", "2222", "3333", "4444"}, found.Codes)

	found = find("Your receipt", "Order 482913")
	assert.Equal(t, []string{"482913"}, found.Codes)
	assert.Empty(t, found.Code)
}

func TestNoPartOfTheRecipientsAddressIsTheCode(t *testing.T) {
	for to, part := range map[string]string{
		"qa+481207@x.example": "481207", "481207@x.example": "481207", "kim.4821@x.example": "4821",
		"K7p2qx@x.example": "k7p2qx", "qa+run-k7p2qx@x.example": "k7p2qx", "qa@k7p2qx.example": "k7p2qx",
	} {
		m := corpus.Mail{To: "kim@x.example", Subject: "Your login code", Body: "<h1>" + part + "</h1>"}
		assert.Equal(t, part, m.Find().Code)
		m.To = to
		assert.Empty(t, m.Find().Codes, to)
	}
}

func TestAPortIsNotEvenListed(t *testing.T) {
	for _, host := range []string{"localhost", "127.0.0.1", "[::1]", "web", "auth", "ci-7.kite.example", "DESKTOP-4F2A"} {
		assert.Equal(t, []string{"4821"}, find("Sign in", "Hello from "+host+":8000!\n\nYour code is 4821.").Codes, host)
	}
}

func TestOfTwoEquallyLikelyCodesNeitherIsTheAnswer(t *testing.T) {
	found := find("Hello", "Your code is 481207.\n\nYour code is 905172.")
	assert.Equal(t, []string{"481207", "905172"}, found.Codes)
	assert.Empty(t, found.Code)
}

func TestLinkComesBeforeThirtyTrackedOnes(t *testing.T) {
	var page strings.Builder
	for i := range 30 {
		fmt.Fprintf(&page, `<a href="https://click.x.example/c/Hn3Vc8Jd5K%d">Shelf %d</a> `, i, i)
	}
	page.WriteString(`<a href="https://click.x.example/c/Ws1Wq6Y0Lp">Log in</a>`)
	page.WriteString(`<p><a href="https://click.x.example/c/Qm7Zk2Xw9L">Confirm   your<br>address</a>`)
	found := find("Confirm your email", page.String())
	assert.Equal(t, "https://click.x.example/c/Qm7Zk2Xw9L", found.Link)
	assert.Equal(t, extract.Link{URL: found.Link, Text: "Confirm your address"}, found.Links[0])
	assert.Len(t, found.Links, 10)
}

func TestHarmfulLinksNeverWin(t *testing.T) {
	for _, harmful := range []string{
		"<p><a href=WRONG class=btn>Decline invitation</a>",
		"<p><a href=WRONG class=btn>This wasn’t me</a>",
		"<p><a href=WRONG class=btn>No</a>",
		"<p><a href=WRONG>Einladung ablehnen</a>",
		"<p>If you did not ask for this, click <a href=WRONG>here</a>.",
		"<p>Not you? <a href=WRONG>Reset your password</a>.",
		"<p>To unsubscribe, follow this link:<p>WRONG",
		"<p><a href=https://x.example/verify/revoke?token=Hn3Vc8Jd5Ks1>Verify</a>",
		"<p><a href=https://x.example/invite?token=Hn3Vc8Jd5Ks1&answer=decline>Answer</a>",
		"<p><a href=https://unsubscribe.x.example/Hn3Vc8Jd5Ks1>Confirm</a>",
	} {
		assert.Equal(t, right, find("Confirm it is you", harmful+"<p>Otherwise, <a href=RIGHT>approve</a>.").Link, harmful)
		assert.Empty(t, find("Your code", "<p>Your code is 482913."+harmful).Link, harmful)
		assert.Empty(t, find("Confirm it is you", harmful).Link, harmful)
	}
}

func TestLinksListsEachURLOnceWithTheHarmfulLast(t *testing.T) {
	found := find("News", "<a href=WRONG>Unsubscribe</a> <a href=RIGHT>Our shop</a> <p>RIGHT")
	assert.Equal(t, []extract.Link{{URL: right, Text: "Our shop"}, {URL: wrong, Text: "Unsubscribe"}}, found.Links)
}

func TestAHarmfulLinkIsNotFirstEvenAlone(t *testing.T) {
	assert.Empty(t, find("Your code", "<p>Your code is 482913.<p><a href=WRONG>Unsubscribe</a>").Links)
}

func TestAnswersAreFoundAnywhereInALongText(t *testing.T) {
	t.Parallel()
	const (
		text = "\n\nYour verification code is 482913.\n\nOr open this link to sign in: RIGHT\n\n"
		html = `<p>Your verification code:<h1>482913</h1><a class=btn href=RIGHT>Verify email</a><p>`
	)
	for name, tc := range map[string]struct{ filler, message string }{
		"numbers":    {"%d ", text},
		"sentences":  {"Entry %d was checked. ", text},
		"no blanks":  {"%d,", text},
		"Chinese":    {"第%d项已经检查。", text},
		"URLs":       {"https://x.example/shelf/%d\n", text},
		"anchors":    {`<a href="https://x.example/shelf/%d">Shelf</a> `, html},
		"bare links": {`<a href="https://x.example/shelf/%d"></a>`, html},
		"emphasis":   {"<b>%d</b> and ", html},
	} {
		var filler strings.Builder
		for i := range 2000 {
			fmt.Fprintf(&filler, tc.filler, 100_000+i)
		}
		for _, body := range []string{tc.message + filler.String(), filler.String() + tc.message + filler.String(), filler.String() + tc.message} {
			found := find("Verify your email", body)
			assert.Equal(t, "482913", found.Code, name)
			assert.Equal(t, right, found.Link, name)
		}
	}
}

func TestANamedCodeIsFoundAfterAnyNumberOfFigures(t *testing.T) {
	assert.Equal(t, "482913", find("Report", strings.Repeat("Row 7731 ", 20_000)+"\n\nYour login code is 482913.").Code)
}

func FuzzFind(f *testing.F) {
	for i, c := range corpus.Cases() {
		if i%20 == 0 {
			m := c.Mails(0, 0)[0]
			f.Add(m.Subject, m.Body, uint8(0))
		}
	}
	f.Add("Re: 코드", "<p>Código <a href=a://b>\xff</a><blockquote><b>12 34</b>", uint8(255))
	f.Fuzz(func(t *testing.T, subject, body string, repeats uint8) {
		found := find(subject, strings.Repeat(body, 1+int(repeats)))
		if found.Code != "" {
			assert.Equal(t, found.Code, found.Codes[0])
		}
		if found.Link != "" {
			assert.Equal(t, found.Link, found.Links[0].URL)
		}
	})
}
