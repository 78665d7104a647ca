package repotest_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	module = "github.com/latchkey/latchkey"
	root   = "../.."
)

var mailLibraries = []string{
	"github.com/emersion/go-message", "github.com/emersion/go-sasl", "golang.org/x/net", "golang.org/x/text", "golang.org/x/oauth2",
}

// allowed lists what each public package, with the internal packages under it, may import besides the
// standard library. An entry from outside this module covers the packages below it.
var allowed = map[string][]string{
	"":                 nil,
	"/scrub":           nil,
	"/scrub/scrubtest": {module + "/scrub", "testing"},
	"/scrub/artifact":  {module + "/scrub", "golang.org/x/text", "golang.org/x/sys"},
	"/agent":           {module + "/secret", module + "/totp", module + "/scrub", module + "/inbox", module + "/captcha"},
	"/captcha":         {"golang.org/x/net/html", "golang.org/x/text"},
	"/totp":            {"github.com/pquerna/otp"},
	"/totp/qr":         {module + "/totp", "github.com/makiuchi-d/gozxing", "google.golang.org/protobuf/encoding/protowire"},
	"/inbox":           append([]string{"github.com/emersion/go-imap/v2"}, mailLibraries...),
	"/inbox/inboxtest": append([]string{module + "/inbox", "testing", "github.com/emersion/go-imap/v2", "github.com/emersion/go-smtp"}, mailLibraries...),
	"/secret":          {module + "/totp", module + "/scrub"},
	"/secret/vault":    {module + "/secret", module + "/totp", "filippo.io/age", "github.com/gofrs/flock"},
	"/login":           {module + "/secret/vault", module + "/scrub", module + "/totp", "filippo.io/age", "github.com/gofrs/flock", "golang.org/x/net/publicsuffix"},
	"/latchkeytest":    {module + "/inbox", module + "/inbox/inboxtest", module + "/login", module + "/scrub", module + "/scrub/scrubtest", module + "/secret", module + "/secret/vault", module + "/totp", "testing", "filippo.io/age", "github.com/gofrs/flock", "golang.org/x/text"},
}

type goPackage struct {
	ImportPath, Name string
	Imports, Deps    []string
}

func goCommand(t *testing.T, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = root, &stderr
	output, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return output
}

func packages(t *testing.T) map[string]goPackage {
	t.Helper()
	all := map[string]goPackage{}
	for dec := json.NewDecoder(bytes.NewReader(goCommand(t, "list", "-json=ImportPath,Name,Imports,Deps", "./..."))); dec.More(); {
		var p goPackage
		require.NoError(t, dec.Decode(&p))
		all[p.ImportPath] = p
	}
	return all
}

func isInternal(path string) bool {
	return strings.HasPrefix(path, module) && strings.Contains(path, "/internal/")
}

// imports returns what p imports, looking through internal packages.
func imports(all map[string]goPackage, p goPackage) (paths []string) {
	for _, path := range p.Imports {
		if isInternal(path) {
			paths = append(paths, imports(all, all[path])...)
		} else {
			paths = append(paths, path)
		}
	}
	return paths
}

func TestEachPackageImportsOnlyWhatItMay(t *testing.T) {
	all := packages(t)
	for path, p := range all {
		if isInternal(path) || p.Name == "main" || path == module+"/npm" || strings.HasPrefix(path, module+"/examples/") {
			continue
		}
		may, known := allowed[strings.TrimPrefix(path, module)]
		require.True(t, known, "%s is public but not in the table", path)
		for _, imported := range imports(all, p) {
			first, _, _ := strings.Cut(imported, "/")
			standard := !strings.Contains(first, ".") && first != "testing"
			listed := slices.ContainsFunc(may, func(entry string) bool {
				return imported == entry || !strings.HasPrefix(entry, module) && strings.HasPrefix(imported, entry+"/")
			})
			assert.True(t, standard || listed, "%s imports %s", path, imported)
		}
	}
}

func TestOnlyTheFakeInboxPullsInAServer(t *testing.T) {
	assert.NotContains(t, packages(t)[module+"/inbox"].Deps, "github.com/emersion/go-imap/v2/imapserver")
}
