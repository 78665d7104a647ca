package mcpproxy

import (
	"cmp"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"gopkg.in/ini.v1"
)

const (
	playwrightFolder = ".playwright-mcp"
	// nameReach is how much of each end of a long text is searched for the names of files.
	nameReach = 4 << 10
)

var (
	// playwrightFile matches the files and folders that Playwright's server names itself, saved states aside.
	playwrightFile = pattern(`^((page|element|console|network|request|response|result|find|video|annotations(-\d+)?)` +
		`-\d{4}-\d\d-\d\dT[\d-]+Z\.\w+|session-\d+|traces)$`)
	// harBody matches a body that is kept beside its HAR.
	harBody = pattern(`^[0-9a-f]{40}(\.\w+)?$`)
)

// A folder is one in which the server writes files.
type folder struct {
	path     string
	isOutput bool              // Playwright's, where downloads go too
	only     func(string) bool // which names in it are the server's; nil for all
}

// foldersOf returns the folders that a command line of Playwright's server leads it to write to.
func foldersOf(cmd *exec.Cmd, dir string) []folder {
	// The server turns to the second where it cannot write to the first.
	folders := []folder{{path: filepath.Join(dir, playwrightFolder), isOutput: true}, {path: filepath.Join(os.TempDir(), playwrightFolder), isOutput: true}}
	config := pathsInConfig(resolve(dir, setting(cmd, "--config", "PLAYWRIGHT_MCP_CONFIG")))
	if output := cmp.Or(setting(cmd, "--output-dir", "PLAYWRIGHT_MCP_OUTPUT_DIR"), config("outputDir")); output != "" {
		folders = append(folders, folder{path: resolve(dir, output), isOutput: true})
	}
	if har := config("browser.contextOptions.recordHar.path"); har != "" {
		isHAR := func(name string) bool { return name == filepath.Base(har) || harBody().MatchString(name) }
		folders = append(folders, folder{path: filepath.Dir(har), only: isHAR})
	}
	if traces := config("browser.launchOptions.tracesDir"); traces != "" {
		folders = append(folders, folder{path: traces})
	}
	return folders
}

// setting returns the value of a flag of cmd, or else of a variable.
func setting(cmd *exec.Cmd, flag, variable string) (value string) {
	for _, pair := range cmd.Environ() {
		if v, ok := strings.CutPrefix(pair, variable+"="); ok {
			value = v
		}
	}
	for i, arg := range cmd.Args {
		if v, ok := strings.CutPrefix(arg, flag+"="); ok {
			value = v
		} else if arg == flag && i+1 < len(cmd.Args) {
			value = cmd.Args[i+1]
		}
	}
	return value
}

// pathsInConfig reads Playwright's config file, which is JSON or INI. It returns a function that gives the
// path under a dotted key, or "". It is for the server to complain of a file that cannot be read.
func pathsInConfig(file string) func(key string) string {
	file, _ = filepath.EvalSymlinks(file) // a path is relative to the real file
	data, _ := os.ReadFile(file)
	data, _ = unicode.UTF8BOM.NewDecoder().Bytes(data)
	config, _ := parse(data)
	entries := map[string]string{}
	if parsed, err := ini.LoadSources(ini.LoadOptions{SkipUnrecognizableLines: true, IgnoreContinuation: true}, data); config == nil && err == nil {
		for _, section := range parsed.Sections() {
			for _, key := range section.Keys() {
				entries[strings.TrimPrefix(section.Name()+"."+key.Name(), ini.DefaultSection+".")] = key.Value()
			}
		}
	}
	return func(key string) string {
		if path := cmp.Or(config.get(strings.Split(key, ".")...).text(), entries[key]); path != "" {
			return resolve(filepath.Dir(file), path)
		}
		return ""
	}
}

func resolve(dir, name string) string {
	if u, err := url.Parse(name); err == nil && u.Scheme == "file" {
		if name = u.Path; runtime.GOOS == "windows" {
			name = strings.TrimPrefix(name, "/") // before the drive's letter
		}
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// ends returns a long text without its middle.
func ends(text string, reach int) string {
	if len(text) <= 2*reach {
		return text
	}
	return text[:reach] + "\n" + text[len(text)-reach:]
}

// fileNames returns whatever in text could be the name of a file: each word with a dot or a slash in it,
// and for names with blanks, what is in brackets or quotes and the rest of a line from its first path on.
func fileNames(text string) []string {
	var names []string
	add := func(name string) {
		name, _, _ = strings.Cut(strings.TrimRight(name, ".,;: \r\n"), "#L")
		isRemote := strings.Contains(name, "://") && !strings.HasPrefix(name, "file:") || strings.HasPrefix(name, "//") || strings.HasPrefix(name, `\\`)
		if strings.ContainsAny(name, `./\`) && !isRemote {
			names = append(names, name)
		}
	}
	for line := range strings.Lines(ends(text, nameReach)) {
		if !strings.ContainsAny(line, `./\`) {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t()[]<>\"'`", r) }) {
			add(word)
		}
		for quoted := range strings.SplitSeq(line, `"`) {
			add(quoted)
		}
		if _, target, ok := strings.Cut(line, "]("); ok {
			add(target[:max(0, strings.LastIndex(target, ")"))])
		}
		if slash := strings.IndexAny(line, `/\`); slash >= 0 {
			add(line[strings.LastIndex(line[:slash], " ")+1:])
		}
	}
	return names
}
