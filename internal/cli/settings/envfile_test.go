package settings_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	testenv.SeedProperties()
	m.Run()
}

// read returns the assignments of a file in which A is a secret, and takes them out of the environment again.
func read(t *testing.T, text string) ([]settings.Variable, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), ".env")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	before := settings.Environment()
	variables, err := settings.ReadEnvFiles([]string{path}, []string{"A"})
	for _, v := range settings.Environment() {
		if !slices.Contains(before, v) {
			require.NoError(t, os.Unsetenv(v.Name))
		}
	}
	return variables, err
}

func TestAnOrdinaryValueMayHaveACommentAndReferences(t *testing.T) {
	t.Setenv("OUTER", "from the environment")
	for line, want := range map[string]string{
		`V=3000 # dev`:               `3000`,
		"V=3000\t#dev":               `3000`,
		`V= # later`:                 ``,
		`V=#fff`:                     `#fff`,
		`V=/docs#intro`:              `/docs#intro`,
		`V=${BASE}/api # it's ${X}`:  `http://localhost/api`,
		`V="${BASE}/a #b\n" # dev`:   "http://localhost/a #b\n",
		`V='${BASE}'`:                `${BASE}`,
		`V="\${BASE} \\${BASE}"`:     `${BASE} \http://localhost`,
		`V=$BASE ${BASE:-x} $(BASE)`: `$BASE ${BASE:-x} $(BASE)`,
		`V=a${UNSET}b`:               `ab`,
		`V=${OUTER}`:                 `from the environment`,
		`V="${RAW}"`:                 `\n${BASE}`,
		`V=“Shop”`:                   `“Shop”`,
		`DB_PASSWORD=otter # local`:  `otter`,
		`API_TOKEN= # fill this in`:  ``,
	} {
		got, err := read(t, "BASE=http://localhost\nOUTER=overridden\nRAW='\\n${BASE}'\n"+line)
		require.NoError(t, err, line)
		assert.Equal(t, want, got[3].Value, line)
	}
}

func TestReferencesCannotGrowWithoutBound(t *testing.T) {
	_, err := read(t, "V=x\n"+strings.Repeat("V=${V}${V}\n", 64))
	assert.ErrorContains(t, err, "over the limit")
}

func TestASecretIsTakenAsItStands(t *testing.T) {
	for written, want := range map[string]string{
		`pa$WORD`:                `pa$WORD`,
		`$2b$10$N9qo8uLO`:        `$2b$10$N9qo8uLO`,
		`a$(b)${`:                `a$(b)${`,
		`pa#ss`:                  `pa#ss`,
		`#pass`:                  `#pass`,
		`  two words  `:          `two words`,
		`it's=a\b"`:              `it's=a\b"`,
		``:                       ``,
		`'a #b ${C} \n "d"'`:     `a #b ${C} \n "d"`,
		`'ends in \'`:            `ends in \`,
		`"a #b $C 'd'"`:          `a #b $C 'd'`,
		`"\"a\" \\ \${B} \n \d"`: "\"a\" \\ ${B} \n \\d",
		` " padded " # comment`:  ` padded `,
		"'two\nlines'":           "two\nlines",
	} {
		got, err := read(t, "A="+written+"\nB=next")
		require.NoError(t, err, written)
		assert.Equal(t, []settings.Variable{{Name: "A", Value: want}, {Name: "B", Value: "next"}}, got, written)
	}
}

func TestAFileReadsAlikeHoweverItWasSaved(t *testing.T) {
	const clean = "# staging\n\nA=café\nB='two\nlines'\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"byte order mark":  "\ufeff" + clean,
		"two files joined": "\ufeffA=café\n\ufeffB='two\nlines'",
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":           utf16,
		"export, blanks":   "  export A = café \t\n\texport\tB= \"two\\nlines\"  \n  # the end",
	} {
		got, err := read(t, text)
		require.NoError(t, err, name)
		assert.Equal(t, []settings.Variable{{Name: "A", Value: "café"}, {Name: "B", Value: "two\nlines"}}, got, name)
	}
}

func TestWhatIsUnclearIsRefusedWithoutBeingQuoted(t *testing.T) {
	for line, want := range map[string]string{
		`A=otter #42`:                       "line 3: A: the # may start a comment",
		`A= #otter`:                         "line 3: A: the # may start a comment",
		`A=otter${B}`:                       "line 3: A: ${…} is not expanded",
		`A="${B:-otter}"`:                   "line 3: A: ${…} is not expanded",
		`IMAP_PASSWORD=otter # 42`:          "line 3: IMAP_PASSWORD: the # may start a comment",
		`LATCHKEY_SECRET_B=${FIRST}`:        "line 3: LATCHKEY_SECRET_B: ${…} is not expanded",
		`DB_PASSWORD=otter #42`:             "line 3: DB_PASSWORD: the # may start a comment",
		`DB_PASSWORD=otter${x}`:             "line 3: DB_PASSWORD: ${…} is not expanded",
		`API_TOKEN=otter-42 # 7`:            "line 3: API_TOKEN: the # may start a comment",
		`A="otter`:                          "line 3: A: the quote is never closed",
		`A="otter\`:                         "line 3: A: the quote is never closed",
		`A='otter's'`:                       "line 3: A: text follows the closing quote",
		`A="otter"#42`:                      "line 3: A: text follows the closing quote",
		`A=“otter”`:                         "line 3: A: the value starts with a curly quote",
		`otter`:                             "line 3: it is not NAME=value",
		`A: otter`:                          "line 3: it is not NAME=value",
		"A=otter\xe9":                       "not UTF-8",
		"A=otter\x00":                       "not UTF-8",
		"A=" + strings.Repeat("otter", 3e5): "over the limit of 1 MiB",
	} {
		_, err := read(t, "FIRST='two\r\nlines'\r\n"+line)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "otter")
	}
}

func TestAShellAndAnEnvFileBothReadALine(t *testing.T) {
	sh := testenv.Program(t, "sh", "dash")
	rapid.Check(t, func(rt *rapid.T) {
		v := settings.Variable{Name: "A", Value: rapid.StringOf(rapid.RuneFrom([]rune("an é$#'\"`\\{}\n"))).Draw(rt, "value")}
		parsed, err := read(t, v.Line())
		require.NoError(rt, err)
		assert.Equal(rt, []settings.Variable{v}, parsed)

		printed, err := exec.Command(sh, "-c", v.Line()+"\nprintf %s \"$A\"").Output()
		require.NoError(rt, err)
		assert.Equal(rt, v.Value, string(printed))
	})
}
