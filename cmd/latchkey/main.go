// Latchkey gets a shell, a CI job or a test in any language through a real sign-in. It prints 2FA
// codes, waits for emailed codes and links, masks secrets in a command's output and files, and names
// the CAPTCHA that stopped a run.
//
//	latchkey run --inbox --clean test-results -- npx playwright test
//
// "latchkey --help" lists the commands, and docs/command.md in the repository is the manual.
package main

import (
	"context"
	"os"
	"reflect"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"
)

// commandLine is the table of commands. Each has a Run method, which may ask for a
// [context.Context] and the [*session], and a Help method that gives an example.
type commandLine struct {
	EnvFile []string         `help:"Read variables from this file; the environment's own come first. May be repeated." placeholder:"FILE" sep:"none"`
	Vault   string           `help:"Read secrets from this vault, which LATCHKEY_VAULT_KEY or LATCHKEY_VAULT_PASSPHRASE unlocks." placeholder:"FILE"`
	Version kong.VersionFlag `help:"Print the version."`

	Run    runCommand    `cmd:"" help:"Run a command with its output masked, and clean the files that it leaves."`
	Mask   maskCommand   `cmd:"" help:"Mask the value on standard input for the rest of the run."`
	TOTP   totpCommand   `cmd:"" name:"totp" help:"Print the current 2FA code."`
	Mail   mailCommand   `cmd:"" help:"Read the mail that a sign-in sends."`
	Login  loginCommand  `cmd:"" help:"Sign in once, and share the login among tests and runs."`
	Scrub  scrubCommand  `cmd:"" help:"Mask the secrets in a stream or in files, or check that there are none."`
	Wall   wallCommand   `cmd:"" help:"Tell whether a CAPTCHA or bot wall is what stopped a run."`
	Secret secretCommand `cmd:"" help:"Keep secrets in an encrypted vault."`
	MCP    mcpCommand    `cmd:"" name:"mcp" help:"Let an agent sign in without seeing a credential, as an MCP server or in front of one."`
}

const description = `Get a test through a real sign-in: 2FA codes, emailed codes and links, and secrets that stay out of logs.

Secrets come from LATCHKEY_SECRET_<NAME>, --env-file and --vault, and never from an argument. The exit status is 0; 1 for bad news (no mail, no code, a leak, a wall); 2 for wrong use or settings; 3 for a server that fails.

Example:

	latchkey run --inbox --clean test-results -- npx playwright test`

func main() {
	s := newSession()
	err := execute(context.Background(), s, os.Args[1:])
	if err != nil && err.Error() != "" {
		s.say(err.Error())
	}
	os.Exit(statusOf(err))
}

func newParser(ctx context.Context, line *commandLine, opts ...kong.Option) *kong.Kong {
	return kong.Must(line, append(opts,
		kong.Name("latchkey"),
		kong.Description(description),
		kong.Vars{"version": "latchkey " + version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.Help(printHelp),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)...)
}

// onlyCommand leaves out the commands that args do not start with, since setting them up slows every start.
func onlyCommand(args []string) []kong.Option {
	var others []string
	isNamed := false
	for field := range reflect.TypeFor[commandLine]().Fields() {
		if _, isCommand := field.Tag.Lookup("cmd"); !isCommand {
			continue
		}
		if len(args) > 0 && args[0] == strings.ToLower(field.Name) {
			isNamed = true
		} else {
			others = append(others, field.Name)
		}
	}
	if !isNamed {
		return nil
	}
	return []kong.Option{kong.IgnoreFields(`^commandLine\.(?:` + strings.Join(others, "|") + `)$`)}
}

// printHelp corrects the usage line of a command that runs another: kong puts the flags last, where
// they would be the other command's.
func printHelp(options kong.HelpOptions, command *kong.Context) error {
	var help strings.Builder
	command.Stdout = &help
	if err := kong.DefaultHelpPrinter(options, command); err != nil {
		return err
	}
	_, err := strings.NewReplacer(
		"<command> ... [flags]", "[flags] -- <command> ...",
		"[<command> ...] [flags]", "[flags] [-- <command> ...]",
	).WriteString(os.Stdout, help.String())
	return err
}

func execute(ctx context.Context, s *session, args []string) error {
	if len(args) > 0 && args[0] == "help" {
		args = append(args[1:], "--help")
	}
	var line commandLine
	parser := newParser(ctx, &line, onlyCommand(args)...)
	command, err := parser.Parse(args)
	if err != nil {
		return usageError(parser.Model.Node, err)
	}
	if err := refuseEmpty(command); err != nil {
		return err
	}
	if err := s.configure(&line); err != nil {
		return err
	}
	return command.Run(s)
}

// release is set by the linker when npm/pack builds the program.
var release string

// version returns the release, or else the module version that the go command recorded in the binary.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
