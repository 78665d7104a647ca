package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/runfolder/runmail"
)

// lastLook is how long a wait that a signal has stopped may take to find its near misses.
const lastLook = 3 * time.Second

// filterFlags say which mail is meant.
type filterFlags struct {
	To      string    `help:"The whole address that it was sent to." placeholder:"ADDRESS"`
	From    string    `help:"Text in the sender's name or address." placeholder:"TEXT"`
	Subject string    `help:"Text in the subject." placeholder:"TEXT"`
	Body    string    `help:"Text in the body." placeholder:"TEXT"`
	After   string    `help:"Take only mail that arrived after this mark, from \"latchkey mail mark\" or --json." placeholder:"MARK"`
	Since   *duration `help:"How old the mail may be (default: since the run began, or 10m outside a run; no limit with --after)." placeholder:"DURATION"`
}

func (f filterFlags) query(wait duration) (inbox.Query, error) {
	query := inbox.Query{
		Recipient: f.To, From: f.From, Subject: f.Subject, Body: f.Body,
		Wait: cmp.Or(time.Duration(wait), inbox.NoWait),
	}
	if f.Since != nil {
		if query.Since = time.Duration(*f.Since); query.Since == 0 { // to the inbox, that is the default
			return query, errors.New(`--since must be above 0; for new mail only, give --after what "latchkey mail mark" printed`)
		}
	}
	if err := query.After.UnmarshalText([]byte(f.After)); err != nil {
		return query, fmt.Errorf("--after needs what \"latchkey mail mark\" printed: %w", err)
	}
	if f.To != "" {
		return query, checkAddress(f.To)
	}
	return query, nil
}

func checkAddress(to string) error {
	if !strings.Contains(to, "@") {
		return errors.New("--to must be a whole address, such as qa@example.com")
	}
	return nil
}

type mailWaitCommand struct {
	Filter filterFlags `embed:""`
	Wait   duration    `help:"How long to wait; 0 looks once (default: ${default})." default:"30s" placeholder:"DURATION"`
	Again  bool        `help:"Give a code or a link even if it was handed out before." xor:"again"`
	Once   bool        `help:"Give no code or link twice outside a run either, and count a whole mail as handed out too." xor:"again"`
	Print  partFlags   `embed:""`
}

func (*mailWaitCommand) Help() string {
	return `It takes the newest mail that matches every flag; with --code or --link, the newest that holds one. If none comes, it prints the near misses on standard error and exits with 1.

Under "latchkey run" it sees no mail from before the run, gives no code or link twice, and has the run mask them.

Example:

	curl -d email=qa@example.com http://localhost:3000/login
	latchkey mail wait --to qa@example.com --code`
}

func (c *mailWaitCommand) Run(ctx context.Context, s *session) error {
	query, err := c.Filter.query(c.Wait)
	if err != nil {
		return err
	}
	if err := s.shareIf(c.Once); err != nil {
		return err
	}
	part := c.Print.part()
	request := runmail.Request{Query: query, Part: part, Again: c.Again || part == runmail.Whole && !c.Once}

	ctx, stop := s.whileWanted(ctx)
	defer stop()
	msg, err := withInbox(s, fmt.Sprint("Waiting up to ", time.Duration(c.Wait), " for mail"), func(r runmail.Reader) (*inbox.Message, error) {
		msg, _, err := r.Next(ctx, request)
		if err == nil || ctx.Err() == nil {
			return msg, explainWait(s, err)
		}
		if _, bySignal := errors.AsType[signalError](context.Cause(ctx)); bySignal {
			return nil, errors.Join(context.Cause(ctx), explainWait(s, nearMisses(ctx, r, request)))
		}
		return nil, context.Cause(ctx)
	})
	if err != nil {
		return err
	}
	stop()
	return c.Print.print(s, msg)
}

// nearMisses takes one more look after ctx has ended, and returns why that finds no mail.
func nearMisses(ctx context.Context, r runmail.Reader, request runmail.Request) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLook)
	defer cancel()
	request.Query.Wait = inbox.NoWait
	_, err := r.Find(ctx, request)
	return err
}

// explainWait speaks of the flags. It masks the near misses before their text is cut short, after which a
// secret might not be recognised.
func explainWait(s *session, err error) error {
	if errors.Is(err, inbox.ErrInvalidMark) {
		return fmt.Errorf(`--after: %w: take a new one with "latchkey mail mark", under the same settings`, inbox.ErrInvalidMark)
	}
	none, ok := errors.AsType[*runmail.NoMailError](err)
	if !ok {
		return err
	}
	for i, miss := range none.NearMisses {
		none.NearMisses[i].Subject, none.NearMisses[i].From = s.scrubber().String(miss.Subject), s.scrubber().String(miss.From)
	}
	if none.HandedOut {
		return fmt.Errorf("%w --again gives it again", none)
	}
	return none
}

type mailNoneCommand struct {
	Filter filterFlags `embed:""`
	Wait   duration    `help:"How long no mail must come (default: ${default})." default:"3s" placeholder:"DURATION"`
	Once   bool        `help:"Pass over a mail of which anything was handed out, as for \"latchkey mail wait --once\"."`
}

func (*mailNoneCommand) Help() string {
	return `The exit status is 0 if nothing came, 1 if something did, and 3 if the mailbox could not be read. "! latchkey mail wait" would pass then.

Example:

	curl -d email=nobody@example.com http://localhost:3000/reset
	latchkey mail none --to nobody@example.com`
}

func (c *mailNoneCommand) Run(ctx context.Context, s *session) error {
	query, err := c.Filter.query(c.Wait)
	if err != nil {
		return err
	}
	if err := s.shareIf(c.Once); err != nil {
		return err
	}
	ctx, stop := s.whileWanted(ctx)
	defer stop()
	_, err = withInbox(s, fmt.Sprint("Watching for ", time.Duration(c.Wait)), func(r runmail.Reader) (struct{}, error) {
		return struct{}{}, r.None(ctx, runmail.Request{Query: query, Again: !c.Once})
	})
	return cmp.Or(context.Cause(ctx), explainWait(s, err))
}
