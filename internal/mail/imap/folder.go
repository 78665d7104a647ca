package imap

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	// longestGap is the most new messages that are listed without asking whether anyone wants them.
	longestGap = 2000
	// mostEager is the most new messages that are listed with their headers.
	mostEager = 64

	// trustOpenFor is how long an open folder is believed. One that another client has replaced can go
	// on showing its old self, so a look after this long opens it anew, which also takes one command.
	trustOpenFor = 3 * time.Second
)

// A folder is a [source.Folder]. A mail's cursor is its UID, and the epoch is UIDVALIDITY.
type folder struct {
	source *Source
	name   string

	end    source.Position // of the last listing; its Next is 0 until there is one in this epoch
	listed tally           // the folder as far as it has been listed; what it has gained since is new
	unsure bool            // there may be new mail whatever the tallies say
	wary   bool            // the last listing or fetch of headers failed, so the next asks for little

	// The walk backwards. Deletions only lower positions, so an outdated one repeats mail and skips none.
	floor source.Cursor // the lowest cursor listed
	left  uint32        // messages below it
	dates []time.Time   // of the lowest oldRun messages listed

	structureCuts map[uint32]int // by UID, how often the connection has ended over a message's structure
}

func newFolder(s *Source, name string) *folder {
	return &folder{source: s, name: name, structureCuts: make(map[uint32]int)}
}

// open opens the folder, and works out whether anything can have changed since the last listing.
func (f *folder) open(c *conn) error {
	// Servers of IMAP4rev2 differ on whether "&" is escaped. Package dialect learns which from the list.
	if c.opened != f && c.caps.Has(imap.CapIMAP4rev2) && strings.Contains(f.name, "&") {
		if _, err := c.list(); c.state == closed {
			return err
		}
	}
	data, err := c.examine(f)
	if err != nil {
		return f.explainRefusal(c, err)
	}
	next := source.Cursor(data.UIDNext) // some servers omit it
	// Some test servers start their UIDs afresh without a new UIDVALIDITY.
	if data.UIDValidity != f.end.Epoch || next != 0 && next < f.end.Next {
		f.end = source.Position{Epoch: data.UIDValidity}
	}
	f.listed, f.unsure = tally{count: min(f.listed.count, data.NumMessages)}, next != f.end.Next
	return nil
}

// explainRefusal asks for the list of folders, since servers say NO for many reasons and not all of
// them give a code.
func (f *folder) explainRefusal(c *conn, err error) error {
	if c.state == closed {
		return err
	}
	refusal := source.Details(err)
	if refusal.Fault != source.Busy {
		folders, listErr := c.list()
		var names []string
		for _, listed := range folders {
			names = append(names, listed.Mailbox)
		}
		if listErr == nil && !slices.Contains(names, f.name) && f.name != "INBOX" {
			if f == f.source.spam {
				f.source.spam = nil
			}
			return folderError(f.name, names)
		}
	}
	if f == f.source.folder { // the login may be at fault, so the next try gets a new one
		c.close()
		refusal.CostsLogin = true
	}
	return &refusal
}

// ensureOpen returns a connection on which the folder is open, and is the one that was last listed.
func (f *folder) ensureOpen(ctx context.Context) (*conn, error) {
	c, err := f.source.connect(ctx)
	if err == nil && c.opened != f {
		err = f.open(c)
		f.source.announce() // a look will tell whether anything is new
	}
	if err == nil && f.end.Next == 0 {
		err = f.source.unreadable("the folder was replaced while it was being read")
	}
	return c, err
}

// Look implements [source.Folder].
func (f *folder) Look(ctx context.Context, look source.Look) (listing source.Listing, err error) {
	c, err := f.source.connect(ctx)
	if err != nil {
		return listing, err
	}
	defer f.settleNews(c)

	// Until it has been asked, a server may hide new mail from every other command. Opening the folder
	// asks, and so does NOOP, which shares a round trip with the listing of what has been announced.
	ask := look.Depth >= source.Fresh || c.status().cut
	if ask {
		listing.From = f.end.Next
	}
	stale := ask && f.announced(c.status().tally) == 0 && time.Since(c.openedAt) >= trustOpenFor
	switch {
	case c.opened != f || look.Depth == source.Thorough || stale:
		if err := f.open(c); err != nil {
			return source.Listing{}, err
		}
		listing.From = f.end.Next
	case ask && f.isBehind(c) && f.canCatchUp(c):
		err = f.listNew(c, &listing, look.Eager, true)
	case ask:
		err = c.noop()
	}

	switch {
	case err != nil || !f.isBehind(c):
	case f.canCatchUp(c):
		err = f.listNew(c, &listing, look.Eager, false)
	default:
		err = f.listNewest(c, &listing)
	}
	if err != nil {
		c.opened = nil // opening it again clears up most confusion
	}
	listing.Folder, listing.End = f.name, f.end
	return listing, err
}

// announced returns how many messages the folder has gained since the last listing.
func (f *folder) announced(now tally) uint32 { return now.total() - min(f.listed.total(), now.total()) }

// isBehind reports whether the folder may have mail that has not been listed.
func (f *folder) isBehind(c *conn) bool {
	return f.end.Next == 0 || f.unsure || f.announced(c.status().tally) > 0
}

// canCatchUp reports whether the last listing can be carried on to the folder's end in one command.
func (f *folder) canCatchUp(c *conn) bool {
	now := c.status().tally
	return f.end.Next != 0 && now.count > 0 && int(f.announced(now)) <= c.batchSize(longestGap)
}

// settleNews withdraws the announcements that a look has dealt with.
func (f *folder) settleNews(c *conn) {
	if f != f.source.folder {
		return
	}
	select {
	case <-f.source.news:
	default:
	}
	if c.opened == f && (f.isBehind(c) || c.status().cut) {
		f.source.announce()
	}
}

// listNew adds the messages after the last listing. With noop it sends NOOP first.
//
// It believes only an unbroken run of positions that starts no later than the first new message. So a
// message is never passed over, whether the server has left it out, the connection was cut, or an answer
// was a mere notice of flags. Mail that is announced meanwhile counts as listed only if the run reaches it.
func (f *folder) listNew(c *conn, listing *source.Listing, eager, noop bool) error {
	before := c.status().tally
	expected := min(f.announced(before), before.count)
	options := &imap.FetchOptions{InternalDate: true}
	if eager && !f.wary && 0 < expected && expected <= mostEager {
		options = f.headerOptions(int(expected))
	}
	answers, err := c.fetch(imap.UIDSet{{Start: imap.UID(f.end.Next)}}, options, noop)
	answers = slices.DeleteFunc(answers, func(a answer) bool { return source.Cursor(a.UID) < f.end.Next }) // "*" is always matched
	f.wary = err != nil

	last := before.count - expected // the position up to which the folder has been listed
	whole := err == nil && !c.status().cutShort
	if whole && len(answers) > 0 {
		last = min(last, answers[0].SeqNum-1) // mail was deleted while the folder was closed
	}
	listing.From = cmp.Or(listing.From, f.end.Next)
	for _, a := range answers {
		if a.SeqNum != last+1 {
			break
		}
		last, f.end.Next = a.SeqNum, source.Cursor(a.UID)+1
		listing.Items = append(listing.Items, a.item())
	}
	f.listed = tally{count: last, expunged: before.expunged}

	switch {
	case c.state == closed || source.Details(err).Fault == source.Busy:
		return err
	case !whole || last < before.count:
		return f.listNewest(c, listing)
	}
	f.unsure = false
	return nil
}

// listNewest adds the last page of the folder, and starts the walk backwards from there.
func (f *folder) listNewest(c *conn, listing *source.Listing) error {
	before := c.status().tally
	page, err := f.listPage(c, before.count, firstPage, nil)
	if err != nil {
		return err
	}
	if hasGap := page.From > f.end.Next; hasGap || listing.From == 0 || page.From < listing.From {
		listing.From = page.From
	}
	listing.Items, listing.Restart = append(listing.Items, page.Items...), f.end.Next == 0
	f.end.Next = max(f.end.Next, source.Start)
	if n := len(page.Items); n > 0 {
		f.end.Next = max(f.end.Next, page.Items[n-1].Cursor+1)
	}
	f.listed, f.unsure = before, false
	return nil
}
