package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/internal/mcpproxy"
	"github.com/latchkey/latchkey/internal/origin"
	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/secret/vault"
	"github.com/latchkey/latchkey/totp"
)

const siteVariable = "LATCHKEY_SITE"

var errNoSite = errors.New("no site is named, so no secret or code could be typed: give --site https://your.site, or set " + siteVariable +
	". Gemini CLI and Codex do not pass LATCHKEY_ variables on, so put those in a file and name it with --env-file")

type mcpCommand struct {
	Site         []string            `help:"An origin on which secrets and codes may be typed, such as https://*.example.com, or * for all (or set LATCHKEY_SITE). May be repeated." placeholder:"ORIGIN"`
	Recipient    *string             `help:"Let the agent read only the mail to this address (or set LATCHKEY_RECIPIENT)." placeholder:"ADDRESS"`
	Login        string              `help:"Start the browser with this saved login, and save it as it changes. For Playwright's server." placeholder:"NAME"`
	ClearMail    bool                `help:"Show the model emailed codes and links, and not placeholders for them."`
	KeepKeys     bool                `help:"Save in the --vault the 2FA key that the agent enrols, its recovery codes and its new password."`
	AllowScripts bool                `help:"Offer the tools that run the model's own script, which can read a typed password back."`
	DropImages   bool                `help:"Leave all images out of results, and not only those of a page that shows a credential."`
	TypeIn       []mcpproxy.Argument `help:"A further argument whose text is typed. May be repeated." placeholder:"TOOL:ARG"`
	OpenIn       []mcpproxy.Argument `help:"A further argument that is an address to open. May be repeated." placeholder:"TOOL:ARG"`
	Clean        []string            `help:"Another folder in which the server writes files. May be repeated." placeholder:"DIR" sep:"none"`
	Timeout      time.Duration       `help:"How long the server may be silent about a call (default: ${default})." default:"2m" placeholder:"DURATION"`
	Code         codeFlags           `embed:""`

	Command []string `arg:"" optional:"" passthrough:"partial" help:"The browser server to stand in front of, after --."`
}

func (*mcpCommand) Help() string {
	return `It speaks the Model Context Protocol on standard input and output. Alone, it serves get_totp_code and read_latest_email. In front of a browser server, it also puts in the real values as the model types placeholders, and masks all that comes back.

It knows Playwright's and Chrome DevTools' servers. It cannot hide anything from an agent that also has a shell.

Example, as the command in an MCP client's configuration:

	latchkey mcp --env-file .env.test --site https://staging.example.com -- npx @playwright/mcp`
}

func (c *mcpCommand) Run(ctx context.Context, s *session) error {
	c.Command = afterDashes(c.Command)
	if c.Login != "" && len(c.Command) == 0 {
		return errors.New("--login needs Playwright's server after --")
	}
	if c.Timeout <= 0 {
		return errors.New("--timeout must be above zero, such as 2m")
	}
	// A site takes each 2FA code once, and an agent signs in right after it has enrolled.
	ledger := cmp.Or(c.Code.ledger(), s.folder.Ledger(), totp.MemoryLedger())
	store, err := s.secrets(secret.WithTOTPOptions(append(c.Code.options(), totp.WithLedger(ledger))...))
	if err != nil {
		return err
	}
	// With SIGPIPE caught, a client that has gone does not end this process before it has tidied up.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	opts, err := c.options(s)
	if err != nil {
		return err
	}
	hasCredentials := len(store.List()) > 0
	switch mailbox, err := inbox.FromEnv(); {
	case err == nil:
		defer mailbox.Close()
		opts, hasCredentials = append(opts, agent.WithInbox(mailbox)), true
	case !errors.Is(err, inbox.ErrNotConfigured) || c.Recipient != nil:
		return err
	default:
		s.say("not offering read_latest_email: " + err.Error())
	}
	isBound := func(info secret.Info) bool { return info.Origins != nil }
	if len(c.Command) > 0 && hasCredentials && len(c.Site) == 0 && !slices.ContainsFunc(store.List(), isBound) {
		return errNoSite
	}
	journal := &mcpproxy.Journal{Pass: func(value string) {
		if err := s.folder.Mask(value); err != nil {
			s.say("the run could not be told of a credential: " + err.Error())
		}
	}}
	run, err := agent.Start(ctx, store, append(opts, agent.WithJournal(journal.Record))...)
	if err != nil {
		return err
	}
	if len(c.Command) > 0 {
		return c.proxy(ctx, s, run, journal)
	}
	if len(run.Tools()) == 0 {
		return errors.New("there is no tool to serve: set up a mailbox, or a 2FA key that is bound to no origin, or name a browser server after --")
	}
	return mcpproxy.ServeTools(ctx, run, version(), os.Stdin, os.Stdout)
}

// options returns the run's options, but for its inbox.
func (c *mcpCommand) options(s *session) ([]agent.Option, error) {
	var opts []agent.Option
	if err := c.readSites(); err != nil {
		return nil, err
	}
	if len(c.Site) > 0 {
		opts = append(opts, agent.WithSites(c.Site...))
	}
	if address, isSet := os.LookupEnv(settings.Recipient); isSet && c.Recipient == nil {
		c.Recipient = &address
	}
	if c.Recipient != nil {
		if strings.TrimSpace(*c.Recipient) == "" {
			return nil, errors.New("--recipient or " + settings.Recipient + " is empty: give an address, or leave it out to let the agent read all new mail")
		}
		opts = append(opts, agent.WithRecipient(*c.Recipient))
	}
	if c.ClearMail || len(c.Command) == 0 {
		opts = append(opts, agent.WithClearMail())
	}
	if c.KeepKeys {
		keep, err := keeper(s)
		if err != nil {
			return nil, err
		}
		opts = append(opts, agent.WithKeeper(keep))
	}
	return opts, nil
}

// readSites takes the sites from the variable if no flag names any, and checks them.
func (c *mcpCommand) readSites() error {
	source := "--site"
	if c.Site == nil {
		source, c.Site = siteVariable, strings.Split(human.Trim(os.Getenv(siteVariable)), ",")
	}
	c.Site = slices.DeleteFunc(c.Site, func(site string) bool { return human.Trim(site) == "" })
	for _, site := range c.Site {
		if _, err := origin.ParsePattern(site); err != nil && human.Trim(site) != "*" {
			return fmt.Errorf("%s: %w", source, err)
		}
	}
	return nil
}

// keeper returns a function that saves credentials in the vault, under names that are free there.
func keeper(s *session) (func([]agent.Kept), error) {
	if s.vaultPath == "" {
		return nil, fmt.Errorf("--keep-keys: %w", errNoVault)
	}
	vaultKey, err := s.vaultKey()
	if err != nil {
		return nil, err
	}
	return func(all []agent.Kept) {
		var names []string
		err := vault.Update(context.Background(), s.vaultPath, vaultKey, func(store *secret.Store) error {
			for _, kept := range all {
				name, err := keepIn(store, kept)
				if err != nil {
					return err
				}
				names = append(names, name)
			}
			return nil
		})
		if err != nil {
			s.say(fmt.Sprintf("%s could not be saved in the vault: %v", all[0].Name, err))
			return
		}
		s.say("saved in the vault: " + strings.Join(names, ", "))
	}, nil
}

func keepIn(store *secret.Store, kept agent.Kept) (name string, err error) {
	name = kept.Name
	for n := 2; slices.ContainsFunc(store.List(), func(info secret.Info) bool { return info.Name == name }); n++ {
		name = fmt.Sprint(kept.Name, ".", n) // another run has taken the name
	}
	var opts []secret.SetOption
	if kept.Origins != nil {
		opts = append(opts, secret.OnlyAt(kept.Origins...))
	}
	if kept.Kind == secret.KindTOTP {
		return name, store.SetTOTP(name, kept.Value.Reveal(), opts...)
	}
	return name, store.Set(name, kept.Value.Reveal(), opts...)
}

func (c *mcpCommand) proxy(ctx context.Context, s *session, run *agent.Run, journal *mcpproxy.Journal) error {
	server := exec.Command(c.Command[0], c.Command[1:]...)
	// A secret may also be in the environment under the name that latchkey's variable was set from.
	server.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return settings.IsOurs(name) || s.scrubber().String(value) == scrub.Mask
	})
	var saved mcpproxy.Login
	if c.Login != "" {
		cache, err := settings.OpenLogins(ctx)
		if err != nil {
			return fmt.Errorf("--login: %w", err)
		}
		saved = mcpproxy.Login{Cache: cache, Name: c.Login}
	}
	err := mcpproxy.Serve(ctx, mcpproxy.Config{
		Run: run, Journal: journal, Command: server, Login: saved,
		Typed: c.TypeIn, Opened: c.OpenIn, Folders: c.Clean, Keep: s.protected(),
		AllowScripts: c.AllowScripts, DropImages: c.DropImages, Timeout: c.Timeout,
		In: os.Stdin, Out: os.Stdout, Log: os.Stderr,
	})
	if errors.Is(err, mcpproxy.ErrServer) {
		return &exitError{status: statusServer, err: err}
	}
	return err
}
