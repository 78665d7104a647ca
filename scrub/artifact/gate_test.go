package artifact_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/scrub/artifact"
)

func check(t *testing.T, opts ...artifact.Option) artifact.Report {
	t.Helper()
	report, err := artifact.Check(t.Context(), scrubber(), []string{"."}, opts...)
	require.NoError(t, err)
	return report
}

func TestOnlyWhatMayHideASecretFailsUnread(t *testing.T) {
	trace := zipOf(t, "0-trace.trace", noise(2000))
	for name, tc := range map[string]struct {
		content string
		fails   bool
	}{
		"xz":                    {"\xfd7zXZ\x00" + noise(40), true},
		"bzip2":                 {"BZh91AY&SY" + noise(40), true},
		"zlib":                  {"\x78\x9c\x00\x01", true},
		"age":                   {"-----BEGIN AGE ENCRYPTED FILE-----\n", true},
		"OpenPGP":               {"\x8c\x0d\x04\x09\x03\x02" + noise(60), true},
		"Brotli.br":             {noise(300), true},
		"a cipher's output.enc": {noise(300), true},
		"a trace cut short":     {trace[:1000], true},
		"a report cut short":    {"<html>data:application/zip;base64," + encoded(trace)[:1000], true},
		"xz in a zip":           {zipOf(t, "log.xz", "\xfd7zXZ\x00"), true},
		"xz in a HAR":           {`{"text":"` + encoded("\xfd7zXZ\x00"+noise(60)) + `"}`, true},
		"random bytes.bin":      {noise(300), false},
		"an image":              {png + noise(9000), false},
		"a font":                {"wOF2\x00" + noise(9000), false},
		"a PDF":                 {"%PDF-1.7\n" + noise(9000), false},
		"a video's middle.webm": {noise(9000), false},
	} {
		t.Run(name, func(t *testing.T) {
			folder(t, name, tc.content)
			for _, report := range []artifact.Report{check(t), clean(t)} {
				assert.Len(t, report.Unread, 1)
				assert.Equal(t, tc.fails, report.Leaks())
			}
			assert.False(t, check(t, artifact.AllowUnread()).Leaks())
		})
	}
}

func TestASecretInWhatCanBeReadOfADamagedZipIsFound(t *testing.T) {
	trace := zipOf(t, "first", "fine", "events", strings.Repeat(password, 20), "last", noise(2000))[:1000]
	folder(t, "trace.zip", trace, "log", "got "+encoded(trace)[:800]+"…\n")
	report := clean(t, artifact.AllowUnread())
	assert.Equal(t, []string{"log > base64 > events: 20 found", "trace.zip > events: 20 found"}, lines(report.Findings))
	assert.True(t, report.Leaks())
}

func TestTextThatQuotesAnArchiveIsNotDamaged(t *testing.T) {
	folder(t,
		"a.js", `if (s.startsWith("H4sIAAAA") || s.startsWith("UEsDBBQA") || s === "/Td6WFoAAATm") {}`,
		"b.log", "body=UEsDBBQ… body="+encoded(zipOf(t, "a", noise(2000)))[:1001]+"... (cut)\n",
		"c.log", encoded(gzipOf(t, noise(2000)))[:500]+"\n",
		"d.log", "H4sIAAAA")
	assert.Equal(t, artifact.Report{Files: 4}, clean(t))
}

func TestYAMLsWrappedBinaryIsMasked(t *testing.T) {
	python := testenv.Python(t, "yaml")
	folder(t)
	const dump = `import gzip, sys, yaml; open("a.yml", "w").write(yaml.dump({"in": {"body": gzip.compress(sys.argv[1].encode())}, "next": 1}))`
	const load = `import gzip, yaml; print(gzip.decompress(yaml.safe_load(open("a.yml"))["in"]["body"]).decode(), end="")`
	filler := fmt.Sprintf("%x", noise(300))
	require.NoError(t, exec.Command(python, "-c", dump, filler+" "+password).Run())

	assert.False(t, clean(t).Leaks())
	output, err := exec.Command(python, "-X", "utf8", "-c", load).CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Equal(t, filler+" ••••", string(output))
}

func TestManyBodiesAreOneFinding(t *testing.T) {
	folder(t, "a.har", strings.Repeat(`{"text":"`+encoded("pw="+password)+`","icon":"`+encoded(png+noise(60))+`"}`+"\n", 1500))
	report := check(t)
	assert.Equal(t, []string{"a.har > base64: 1500 found"}, lines(report.Findings))
	assert.Equal(t, []string{"a.har > base64: image"}, lines(report.Unread))
	assert.Equal(t, []string{"a.har > base64: 1500 masked"}, lines(clean(t).Findings))
}

func TestUTF16WithUTF8Appended(t *testing.T) {
	wide := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	const stars = "************"
	for name, tc := range map[string]struct{ text, want string }{
		"in the UTF-8":      {wide("\ufeffé\r\n") + password, wide("\ufeffé\r\n") + stars},
		"in both":           {wide("\ufeff"+password+"\n") + password + "\n", wide("\ufeff"+stars+"\n") + stars + "\n"},
		"after an odd part": {wide("\ufeffa") + "odd" + wide(password) + "\n", wide("\ufeffa") + "odd" + wide(stars) + "\n"},
		"before an odd end": {wide("\ufeff"+password) + "odd", wide("\ufeff"+stars) + "odd"},
	} {
		t.Run(name, func(t *testing.T) {
			folder(t, "log", tc.text)
			assert.True(t, check(t).Leaks())
			assert.False(t, clean(t).Leaks())
			assert.Equal(t, tc.want, read(t, "log"))
		})
	}
}

func TestWhatCannotBeRewrittenFaithfullyIsReported(t *testing.T) {
	wide, err := utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewEncoder().String("typed " + password)
	require.NoError(t, err)
	folder(t, "wide.log", wide, "run/log", password, "run/holes", "")
	require.NoError(t, os.Truncate("run/holes", 1<<20))
	require.NoError(t, exec.Command(testenv.Program(t, "tar", "tar"), "--sparse", "-czf", "sparse.tgz", "run").Run())
	sparse := read(t, "sparse.tgz")

	report, err := artifact.Clean(t.Context(), scrubber(), []string{"sparse.tgz", "wide.log"}, artifact.AllowUnread())
	require.NoError(t, err)
	assert.Equal(t, []string{"sparse.tgz > run/log: 1 found", "wide.log: 1 found"}, lines(report.Findings))
	assert.Subset(t, lines(report.Unread), []string{"sparse.tgz: it cannot be rewritten faithfully", "wide.log: it cannot be rewritten faithfully"})
	assert.Equal(t, sparse, read(t, "sparse.tgz"))
	assert.Equal(t, wide, read(t, "wide.log"))
}

func TestEnvFilesAndKeyFilesAreNeverRewritten(t *testing.T) {
	const line = "PASSWORD=" + password + "\n"
	files := []string{
		".env", line, "sub/.env.local", line, "ci.env", line, ".envrc", line, "named", line, "config/dev", line, ".git/config", line,
		"identity.txt", "# created: today\r\n# " + password + "\r\nAGE-SECRET-KEY-1QQQ\r\n",
		"deploy", "\ufeff-----BEGIN OPENSSH PRIVATE KEY-----\n" + password,
		"backup.tar", tarOf(t, "app/.env", line),
	}
	folder(t, append(files, "env.log", line, ".env.example", "PASSWORD=\n")...)
	require.NoError(t, os.Symlink("config/dev", ".env.development"))
	require.NoError(t, os.Symlink(".env", "latest.log"))
	require.NoError(t, os.Link("named", "hard.log"))

	report, err := artifact.Clean(t.Context(), scrubber(), []string{"latest.log", "."}, artifact.Protect("named"), artifact.InPlace())
	require.NoError(t, err)
	for i := 0; i < len(files); i += 2 {
		assert.Equal(t, files[i+1], read(t, files[i]))
	}
	assert.Equal(t, "PASSWORD=••••\n", read(t, "env.log"))
	assert.Len(t, report.Unread, len(files)/2+1)
	for _, unread := range report.Unread {
		assert.Equal(t, artifact.Protected, unread.Reason)
	}
	assert.True(t, report.Leaks())
}

func TestAnEndedContextIsNeverCalledDamage(t *testing.T) {
	page := "<html>data:;base64," + encoded(zipOf(t, "a.gz", gzipOf(t, password+fmt.Sprintf("%x", noise(200_000)))))
	for stop := 0.05; stop < 0.95; stop += 0.1 {
		folder(t, "a.html", page)
		ctx, cancel := context.WithCancel(t.Context())
		report, err := artifact.Clean(ctx, scrubber(), []string{"."}, artifact.WithProgress(func(done float64) {
			if done > stop {
				cancel()
			}
		}))
		cancel()
		assert.EqualError(t, err, "context canceled")
		assert.Equal(t, []string{"a.html: failed"}, lines(report.Unread))
		assert.True(t, report.Leaks())
		assert.Equal(t, []string{"a.html"}, entries(t))
	}
}

func TestWhatAKilledCleanLeftIsRemoved(t *testing.T) {
	folder(t, "log", strings.Repeat(password+"\n", 100_000))
	var temp string
	_, err := cleanWith(t, scrubber(), duringRewrite(func() { temp = entries(t)[0] })...)
	require.NoError(t, err)

	folder(t, temp, zipOf(t, "log", "fine")[:40], ".notes.1.tmp", "the user's own")
	assert.False(t, clean(t).Leaks())
	assert.Equal(t, []string{".notes.1.tmp"}, entries(t))
}

func TestTheLearnedAreToldBeforeAnyFileChanges(t *testing.T) {
	folder(t, "a.har", `{"cookie":"sid=`+token+`"}`, "a.db", "SQLite format 3\x00"+token)
	var learned []string
	assert.True(t, clean(t, artifact.WithLearned(func(values []string) {
		learned = values
		assert.Contains(t, read(t, "a.har"), token)
	})).Leaks())

	report, err := artifact.Check(t.Context(), scrub.New(learned), []string{"."})
	require.NoError(t, err)
	assert.Equal(t, []string{"a.db: 1 found"}, lines(report.Findings))
}

func TestDropFramesBlanksEmbeddedImages(t *testing.T) {
	path := "M0 0" + strings.Repeat("h1v1h-1zm2,0", 30_000)
	rectangles := strings.Repeat("%3Crect x='1'/%3E", 100)
	for name, image := range map[string]string{
		"a PNG":             `<img src="data:image/png;base64,` + qrCode + `">`,
		"SVG in base64":     `<img src="data:image/svg+xml;base64,` + encoded(`<?xml version="1.0"?><svg><rect/></svg>`+strings.Repeat(" ", 300)) + `">`,
		"SVG in a URL":      `<img src="data:image/svg+xml;charset=utf-8,%3Csvg%3E` + rectangles + `%3C/svg%3E">`,
		"SVG in the page":   `<svg><path d="` + path + `"/></svg>`,
		"SVG in a snapshot": `{"html":["svg",{},["path",{"d":"` + path + `"}]]}`,
	} {
		t.Run(name, func(t *testing.T) {
			folder(t, "page", image)
			assert.Empty(t, clean(t).Findings)
			assert.Len(t, read(t, "page"), len(image))

			assert.Empty(t, clean(t, artifact.DropFrames()).Findings)
			blanked := stat(t, "page")
			assert.Regexp(t, regexp.QuoteMeta(image[:10])+".{1,130}"+regexp.QuoteMeta(image[len(image)-2:])+"$", read(t, "page"))
			clean(t, artifact.DropFrames())
			assert.True(t, os.SameFile(blanked, stat(t, "page")), "a blank image is left")
		})
	}
}
