package artifact_test

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/scrub/artifact"
)

// noise returns bytes that no compression shortens.
func noise(size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return string(content)
}

func TestArchivesInsideEachOther(t *testing.T) {
	large := png + noise(5<<20) // more than is kept in memory
	trace := zipOf(t, "events", password+" "+password, "frame", large, "log.gz", gzipOf(t, password))
	folder(t, "all.tgz", gzipOf(t, tarOf(t, "before", "fine", "run/trace.zip", trace, "after", password)))

	report := clean(t)
	assert.Equal(t, []string{
		"all.tgz > run/trace.zip > events: 2 masked",
		"all.tgz > run/trace.zip > log.gz: 1 masked",
		"all.tgz > after: 1 masked",
	}, lines(report.Findings))
	assert.Equal(t, []string{"all.tgz > run/trace.zip > frame: image"}, lines(report.Unread))
	assert.False(t, report.Leaks())

	outer := untar(t, gunzip(t, read(t, "all.tgz")))
	inner := unzip(t, outer["run/trace.zip"])
	assert.Equal(t, []string{"fine", "••••", "•••• ••••", "••••"},
		[]string{outer["before"], outer["after"], inner["events"], gunzip(t, inner["log.gz"])})
	assert.Zero(t, strings.Compare(large, inner["frame"]))
}

func TestMembersKeepTheirOrderModeAndTime(t *testing.T) {
	when := time.Date(2031, 5, 17, 10, 0, 0, 0, time.UTC)
	folder(t, "a.zip", written(t, zip.NewWriter, func(w *zip.Writer) {
		for _, name := range []string{"z", "a"} {
			header := &zip.FileHeader{Name: name, Modified: when}
			header.SetMode(0o750)
			member, err := w.CreateHeader(header)
			require.NoError(t, err)
			put(t, member, strings.Replace(name, "a", password, 1))
		}
	}))
	clean(t)

	files := openZip(t, read(t, "a.zip")).File
	assert.Equal(t, "z", files[0].Name)
	assert.Equal(t, zip.Store, files[0].Method, "a clean member is copied")
	for _, f := range files {
		assert.Equal(t, fs.FileMode(0o750), f.Mode())
		assert.Equal(t, when, f.Modified.UTC())
	}
}

func TestAFolderAsJavaPacksIt(t *testing.T) {
	archive := written(t, zip.NewWriter, func(w *zip.Writer) {
		for name, content := range map[string]string{"META-INF~": "", "log": password} {
			member, err := w.Create(name)
			require.NoError(t, err)
			put(t, member, content)
		}
	})
	archive = cleaned(t, scrubber(), strings.ReplaceAll(archive, "META-INF~", "META-INF/"))
	assert.Equal(t, map[string]string{"META-INF/": "", "log": "••••"}, unzip(t, archive))
	for _, f := range openZip(t, archive).File {
		assert.Equal(t, f.Name == "log", f.Flags&8 != 0, "only a member that is followed by its size says so")
	}
}

func TestSecretsInAnArchivesHeaders(t *testing.T) {
	const escaped = "fig%26heron%2F77"
	folder(t,
		"a.zip", written(t, zip.NewWriter, func(w *zip.Writer) {
			require.NoError(t, w.SetComment(password))
			for _, name := range []string{password + ".txt", escaped + ".txt"} {
				_, err := w.CreateHeader(&zip.FileHeader{Name: name, Comment: password})
				require.NoError(t, err)
			}
		}),
		"b.tar", written(t, tar.NewWriter, func(w *tar.Writer) {
			require.NoError(t, w.WriteHeader(&tar.Header{Name: escaped, Uname: password, Format: tar.FormatUSTAR}))
			require.NoError(t, w.WriteHeader(&tar.Header{
				Name: "link", Typeflag: tar.TypeLink, Linkname: escaped, PAXRecords: map[string]string{"SCHILY.xattr.user.url": password},
			}))
		}),
		"c.gz", written(t, gzip.NewWriter, func(w *gzip.Writer) { w.Name = password }))

	assert.Equal(t, []string{"a.zip: 5 masked", "b.tar: 4 masked", "c.gz: 1 masked"}, lines(clean(t).Findings))
	assert.Equal(t, map[string]string{"••••.txt": "", "••••-2.txt": ""}, unzip(t, read(t, "a.zip")))
	assert.Equal(t, map[string]string{"••••": "", "link": ""}, untar(t, read(t, "b.tar")))
	for _, name := range []string{"a.zip", "b.tar", "c.gz"} {
		assert.NotContains(t, read(t, name), "heron")
	}
}

func TestWhatCannotBeReadIsNamedAndKept(t *testing.T) {
	var cutLog strings.Builder
	for i := range 2000 {
		fmt.Fprintln(&cutLog, i*i)
	}
	whole := gzipOf(t, password+cutLog.String())
	unread := []string{
		"a.png", png,
		"b.png", png + password,
		"c.webm", "\x1a\x45\xdf\xa3\x01",
		"d.db", "SQLite format 3" + strings.Repeat("\x00", 200_000) + password,
		"e.zst", "\x28\xb5\x2f\xfd\x00",
		"f.bin", noise(4000),
		"g.zip", zipOf(t, "log", password)[:60],
		"h.gz", whole[:len(whole)/2],
		"i.zip", written(t, zip.NewWriter, func(w *zip.Writer) {
			for _, header := range []*zip.FileHeader{{Name: "locked", Flags: 1}, {Name: "lzma", Method: 14}} {
				_, err := w.CreateRaw(header)
				require.NoError(t, err)
			}
		}),
		"j.db", "SQLite format 3\x00 without a secret",
		"k.pyz", "#!/usr/bin/env python3\n" + zipOf(t, "main.py", "pass"),
	}
	folder(t, unread...)

	report := clean(t)
	assert.Equal(t, []string{
		"a.png: image",
		"b.png: image",
		"c.webm: video or sound",
		"d.db: binary data that holds a secret",
		"e.zst: compressed or encrypted in an unsupported format",
		"f.bin: binary data",
		"g.zip: damaged archive",
		"h.gz: damaged archive",
		"i.zip > locked: encrypted",
		"i.zip > lzma: compressed or encrypted in an unsupported format",
		"j.db: binary data",
		"k.pyz: compressed or encrypted in an unsupported format",
	}, lines(report.Unread))
	assert.Equal(t, []string{"b.png: 1 found", "d.db: 1 found", "g.zip > log: 1 found", "h.gz: 1 found"}, lines(report.Findings))
	assert.True(t, report.Leaks())
	for i := 0; i < len(unread); i += 2 {
		assert.Equal(t, unread[i+1], read(t, unread[i]))
	}
}

func TestADamagedMemberDoesNotStopTheOthers(t *testing.T) {
	broken := gzipOf(t, password)
	broken = broken[:len(broken)-1]
	folder(t, "a.zip", zipOf(t, "broken.gz", broken, "log", password))

	report := clean(t)
	assert.Equal(t, []string{"a.zip > broken.gz: 1 found", "a.zip > log: 1 masked"}, lines(report.Findings))
	assert.Equal(t, map[string]string{"broken.gz": broken, "log": "••••"}, unzip(t, read(t, "a.zip")))
}

func TestTarsThatFollowEachOtherAreAllMasked(t *testing.T) {
	joined := func(secret string) string {
		return tarOf(t, "a", secret) + strings.Repeat("\x00", 8<<10) + tarOf(t, "b", "fine") + tarOf(t, "c", secret) + "the rest"
	}
	folder(t, "a.tar", joined(password))
	assert.Equal(t, []string{"a.tar > a: 1 masked", "a.tar > c: 1 masked"}, lines(clean(t).Findings))
	assert.Equal(t, joined("••••"), read(t, "a.tar"))
}

// The tar of macOS pads what it compresses into a pipe.
func TestZerosMayFollowAnArchive(t *testing.T) {
	padding := strings.Repeat("\x00", 700)
	folder(t,
		"a.gz", gzipOf(t, "one "+password)+padding+gzipOf(t, "")+gzipOf(t, " two "+password)+padding,
		"b.zip", zipOf(t, "log", password)+padding,
	)
	assert.Empty(t, clean(t).Unread)
	assert.Equal(t, "one •••• two ••••", gunzip(t, read(t, "a.gz")))
	assert.Equal(t, map[string]string{"log": "••••"}, unzip(t, read(t, "b.zip")))
}

func TestAZipThatIsOnlyAPartOfItsFileIsDamaged(t *testing.T) {
	leaky, fine := zipOf(t, "log", strings.Repeat(password, 20)), zipOf(t, "note", "fine")
	outer := written(t, zip.NewWriter, func(w *zip.Writer) {
		member, err := w.CreateHeader(&zip.FileHeader{Name: "attachment.zip", Method: zip.Store})
		require.NoError(t, err)
		put(t, member, leaky)
	})
	for name, content := range map[string]string{
		"cut short after a zip inside it": outer[:strings.Index(outer, leaky)+len(leaky)],
		"before another":                  leaky + fine,
		"after another":                   fine + leaky,
		"before an empty one":             leaky + zipOf(t),
		"before other data":               fine + gzipOf(t, strings.Repeat(password, 20)),
	} {
		t.Run(name, func(t *testing.T) {
			folder(t, "a.zip", content)
			assert.Equal(t, []string{"a.zip: damaged archive"}, lines(clean(t).Unread))
			assert.Equal(t, content, read(t, "a.zip"))
		})
	}
}

func TestAGzipInTheBase64OfAURLIsRead(t *testing.T) {
	packed := []byte(gzipOf(t, fmt.Sprintf("%x %s", noise(300), password)))
	folder(t,
		"a.log", "GET /?next="+base64.RawURLEncoding.EncodeToString(packed),
		"b.log", "GET /?next="+url.QueryEscape(base64.StdEncoding.EncodeToString(packed)),
	)
	assert.Equal(t, []string{"a.log > base64: 1 masked", "b.log > base64: 1 masked"}, lines(clean(t).Findings))
	assert.Equal(t, artifact.Report{Files: 2}, clean(t))
}

func TestTarReadsWhatItWroteAfterAClean(t *testing.T) {
	program := testenv.Program(t, "tar", "tar")
	name := strings.Repeat("long-é-", 20) + ".log"
	for _, format := range []string{"--format=gnu", "--format=pax"} {
		folder(t, "run/"+name, password, "run/other", "fine")
		require.NoError(t, exec.Command(program, format, "-czf", "a.tgz", "run").Run())
		clean(t)
		out, err := exec.Command(program, "-xzOf", "a.tgz", "run/"+name).CombinedOutput()
		require.NoError(t, err)
		assert.Equal(t, "••••", string(out))
	}
}

func TestNestingHasALimit(t *testing.T) {
	nested := password
	for range 8 {
		nested = zipOf(t, "in", nested)
	}
	tooDeep := gzipOf(t, nested)
	folder(t, "deep", nested, "too-deep", tooDeep)

	report, err := cleanWith(t, scrubber())
	require.ErrorIs(t, err, artifact.ErrLimit)
	assert.EqualError(t, err, "artifact: too-deep: over a limit: it is nested more than 8 levels deep")
	assert.Equal(t, []string{"deep" + strings.Repeat(" > in", 8) + ": 1 masked"}, lines(report.Findings))
	assert.Equal(t, []string{"too-deep: failed"}, lines(report.Unread))
	assert.Equal(t, tooDeep, read(t, "too-deep"))
}

func TestExpansionHasALimit(t *testing.T) {
	// A gzip file may have many parts, so this one stands for 16 GiB of zeros.
	folder(t, "zeros.gz", gzipOf(t, strings.Repeat(gzipOf(t, strings.Repeat("\x00", 16<<20)), 1024)))
	_, err := cleanWith(t, nil)
	require.ErrorIs(t, err, artifact.ErrLimit)
	assert.ErrorContains(t, err, "zeros.gz: over a limit: it unpacks to more than 256 MiB plus 500 times its size")
}

func TestFramesAreDroppedOnlyFromTracesAndOnlyOnRequest(t *testing.T) {
	long := `{"type":"log","message":"` + strings.Repeat("x", 100_000) + `"}` + "\n"
	events := long + `{"type":"screencast-frame","file":"screencast/page@1-2.jpeg"}` + "\n" + long + `{"type":"screenshot"}`
	trace := zipOf(t, "0-trace.trace", events, "screencast/page@1-2.jpeg", png, "screenshots/1-after.png", png,
		"resources/page@1-3.jpeg", png, "resources/logo.jpeg", png)
	other := zipOf(t, "screencast/intro.jpeg", png)
	folder(t, "trace.zip", trace, "other.zip", other)

	assert.Zero(t, clean(t).DroppedFrames)
	_, err := artifact.Check(t.Context(), nil, []string{"."}, artifact.DropFrames())
	require.NoError(t, err)
	assert.Equal(t, trace, read(t, "trace.zip"))

	report := clean(t, artifact.DropFrames())
	assert.Equal(t, 3, report.DroppedFrames)
	assert.Equal(t, []string{"other.zip > screencast/intro.jpeg: image", "trace.zip > resources/logo.jpeg: image"}, lines(report.Unread))
	assert.Equal(t, map[string]string{"0-trace.trace": long + long, "resources/logo.jpeg": png}, unzip(t, read(t, "trace.zip")))
	assert.Equal(t, other, read(t, "other.zip"))
}

func FuzzClean(f *testing.F) {
	for _, seed := range []string{
		`{"cookies":[{"name":"sid","value":"k3Jx9QmZ27vL"}],"text":"` + encoded(password) + `","n":[1,"fig\u0026heron/77"]}` + "\n{}",
		`<?xml version="1.0"?><a b="fig&amp;heron/77"><![CDATA[` + password + `]]></a>`,
		"\xff\xfe[\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		s := scrub.New([]string{password, `7"]`})
		members := unzip(t, cleaned(t, s, zipOf(t, "in", content)))
		if json.Valid([]byte(content)) && strings.ContainsAny(content[:1], "{[") {
			assert.True(t, json.Valid([]byte(members["in"])), members["in"])
		}
	})
}
