package imap

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	// oldRun is how many messages in a row must be too old before those below are taken to be so too.
	// Dates mostly rise with position, but a message that is moved or imported keeps its own.
	oldRun = 256

	// A folder is listed backwards from its end in pages, so that the cost follows the mail that is
	// wanted and not the size of the folder. Pages grow, and shrink when the link does not carry them.
	firstPage    = oldRun + 64 // so that one does for a folder with little recent mail
	smallestPage = 16
	largestPage  = 4096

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

	end       source.Position // of the last listing; its Next is 0 until there is one in this epoch
	count     uint32          // messages at that time
	accounted uint32          // how many of [heard.total] have been listed
	unsure    bool            // there may be new mail whatever the counts say
	wary      bool            // a listing with headers has failed, and one odd mail may be the cause

	// The walk backwards. Deletions only lower positions, so an outdated one repeats mail and skips none.
	floor    source.Cursor // the lowest cursor listed
	left     uint32        // messages below it
	dates    []time.Time   // of the lowest oldRun messages listed
	pageSize int

	textBudget    int64          // see [folder.fetchSmall]
	structureCuts map[uint32]int // by UID, how often the connection has ended over a message's structure
}

func newFolder(s *Source, name string) *folder {
	return &folder{source: s, name: name, pageSize: firstPage, textBudget: smallMessage, structureCuts: make(map[uint32]int)}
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
	f.accounted, f.unsure = min(f.count, data.NumMessages), next != f.end.Next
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

	announced := c.status().total() > f.accounted
	refresh := look.Depth >= source.Fresh || c.status().cut
	stale := refresh && !announced && time.Since(c.openedAt) >= trustOpenFor
	if c.opened != f || look.Depth == source.Thorough || stale {
		if err := f.open(c); err != nil {
			return listing, err
		}
		refresh, listing.From = false, f.end.Next
	}

	if refresh {
		// Until it has been asked, a server may hide new mail from every other command. What has been
		// announced already is fetched in the same round trip.
		listing, err = f.listNew(c, look.Eager, true)
	}
	if err == nil && f.isBehind(c) {
		before := f.end.Next
		var more source.Listing
		if more, err = f.listNew(c, look.Eager, false); more.From != 0 {
			if listing.From != 0 && more.From <= before { // there is no gap between the two
				more.From = min(listing.From, more.From)
			}
			more.Items = append(listing.Items, more.Items...)
			listing = more
		}
	}
	if err != nil {
		c.opened = nil // opening it again clears up most confusion
	}
	listing.Folder, listing.End = f.name, f.end
	return listing, err
}

func (f *folder) isBehind(c *conn) bool {
	return f.end.Next == 0 || f.unsure || c.status().total() > f.accounted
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

// listNew lists the messages after the last listing, if there can be any. With refresh it sends NOOP first.
func (f *folder) listNew(c *conn, eager, refresh bool) (source.Listing, error) {
	status := c.status()
	expected := int(status.total() - min(f.accounted, status.total()))
	listing := source.Listing{From: f.end.Next}
	switch {
	case refresh && (!f.isBehind(c) || f.end.Next == 0 || status.count == 0):
		return listing, c.noop()
	case f.end.Next == 0 || status.count == 0 || !refresh && expected > c.batchSize(longestGap):
		return f.listNewest(c)
	}

	options := &imap.FetchOptions{InternalDate: true}
	if eager && !f.wary && 0 < expected && expected <= mostEager {
		options = f.headerOptions(expected)
	}
	answers, err := c.fetch(imap.UIDSet{{Start: imap.UID(f.end.Next)}}, options, refresh)
	f.wary = err != nil
	answers = slices.DeleteFunc(answers, func(a answer) bool { return source.Cursor(a.UID) < f.end.Next })

	// A last answer without a date may be only a notice of new flags, on mail that was announced while
	// the command was on its way. Taking it would pass over the mail before it.
	announced := c.status().total() - status.total()
	for announced > 0 && len(answers) > 0 && answers[len(answers)-1].InternalDate.IsZero() {
		answers = answers[:len(answers)-1]
	}

	switch {
	case c.state == closed: // keep the answers that follow on from the last listing without a gap
		first, sound := status.count-min(uint32(expected), status.count)+1, 0
		for sound < len(answers) && answers[sound].SeqNum == first+uint32(sound) {
			sound++
		}
		if answers = answers[:sound]; sound == 0 {
			return source.Listing{}, err
		}
		f.count = answers[sound-1].SeqNum
	case source.Details(err).Fault == source.Busy:
		return source.Listing{}, err
	case err != nil || c.status().cutShort || len(answers) < expected:
		return f.listNewest(c)
	default:
		// Some of the mail just announced may be among the answers. Only its position shows that: there
		// are more answers than expected after unseen deletions too.
		var extra uint32
		if n := len(answers); n > 0 && answers[n-1].SeqNum > status.count {
			extra = min(answers[n-1].SeqNum-status.count, announced)
		}
		f.count, f.accounted, f.unsure = status.count+extra, status.total()+extra, false
	}
	for _, a := range answers {
		listing.Items = append(listing.Items, a.item())
		f.end.Next = source.Cursor(a.UID) + 1
	}
	return listing, err
}

// listNewest lists the last page of the folder, and starts the walk backwards from there.
func (f *folder) listNewest(c *conn) (source.Listing, error) {
	status := c.status()
	listing, err := f.listPage(c, status.count, nil)
	if err != nil {
		return listing, err
	}
	listing.Restart = f.end.Next == 0
	f.end.Next = max(f.end.Next, source.Start)
	if n := len(listing.Items); n > 0 {
		f.end.Next = max(f.end.Next, listing.Items[n-1].Cursor+1)
	}
	f.count, f.accounted, f.unsure = status.count, status.total(), false
	return listing, nil
}

// Older implements [source.Folder].
func (f *folder) Older(ctx context.Context, below source.Cursor, since time.Time) (listing source.Listing, err error) {
	c, err := f.ensureOpen(ctx)
	if err != nil {
		return listing, err
	}
	newest := time.Now()
	if len(f.dates) == oldRun {
		newest = slices.MaxFunc(f.dates, time.Time.Compare)
	}
	switch {
	case below > f.floor: // the caller has forgotten some of what was listed
		listing, err = f.listPage(c, c.status().count, nil)
	case newest.Before(since):
		listing, err = f.listStrays(c, since, newest)
	default:
		listing, err = f.listPage(c, min(f.left, c.status().count), f.dates)
	}
	if err != nil {
		c.opened = nil
	}
	return listing, err
}

// listPage lists the page that ends at a position. Above are the dates of the messages over it.
func (f *folder) listPage(c *conn, last uint32, above []time.Time) (source.Listing, error) {
	left := last - min(last, uint32(c.batchSize(f.pageSize)))
	var positions []uint32
	for position := left + 1; position <= last; position++ {
		positions = append(positions, position)
	}
	items, err := f.listPositions(c, positions)
	if err != nil {
		f.pageSize = max(cmp.Or(len(items)/2, f.pageSize/4), smallestPage)
		return source.Listing{}, err
	}

	var dates []time.Time
	for _, item := range items[:min(len(items), oldRun)] {
		dates = append(dates, item.Received)
	}
	f.dates = slices.Concat(dates, above[:min(len(above), oldRun-len(dates))])
	if f.left, f.floor = left, source.Start; left > 0 {
		f.floor = items[0].Cursor
	}
	if f.pageSize = min(2*f.pageSize, largestPage); above == nil {
		f.pageSize = min(f.pageSize, 2*firstPage)
	}
	return source.Listing{Items: items, From: f.floor}, nil
}

// listPositions lists messages by their positions, which are in order. It asks again for those that
// are left out, at last for their UIDs alone. Then it makes do, so that one message cannot hide the
// others, unless the newest is missing: the next would pass for it.
func (f *folder) listPositions(c *conn, positions []uint32) ([]source.Item, error) {
	var items []source.Item
	var err error
	missing, options := slices.Clone(positions), &imap.FetchOptions{UID: true, InternalDate: true}
	for len(missing) > 0 {
		var answers []answer
		answers, err = c.fetch(imap.SeqSetNum(missing...), options, false)
		listed := make(map[uint32]bool)
		for _, a := range answers {
			items, listed[a.SeqNum] = append(items, a.item()), true
		}
		missing = slices.DeleteFunc(missing, func(position uint32) bool { return listed[position] })
		if c.state == closed || source.Details(err).Fault == source.Busy && !c.status().cutShort {
			return items, err
		}
		if len(answers) == 0 && !options.InternalDate {
			break
		}
		options.InternalDate = options.InternalDate && len(answers) > 0
	}
	if len(missing) > 0 && missing[len(missing)-1] == positions[len(positions)-1] {
		return items, cmp.Or(err, f.source.withheld())
	}
	slices.SortFunc(items, func(a, b source.Item) int { return cmp.Compare(a.Cursor, b.Cursor) })
	return items, nil
}

// listStrays ends a walk for the mail received since a time, on reaching a run of messages that were
// received at newest or before. Recent mail may still lie under old mail that was imported. SEARCH
// finds it, but compares only days, in an unknown zone: it is asked only when the run is old enough
// for the answer not to be the rest of the folder.
func (f *folder) listStrays(c *conn, since, newest time.Time) (source.Listing, error) {
	const day = 24 * time.Hour
	listing := source.Listing{From: f.floor, Since: since}
	if !newest.Before(since.Add(-3 * day)) {
		return listing, nil
	}
	var positions []uint32
	err := c.slow(func() error {
		data, err := c.client.Search(&imap.SearchCriteria{Since: since.UTC().Add(-day)}, nil).Wait()
		if err == nil {
			positions = slices.DeleteFunc(data.AllSeqNums(), func(position uint32) bool { return position > f.left })
		}
		return err
	})
	if err != nil && c.state != closed && !errors.Is(err, source.ErrBusy) {
		return listing, nil // a server without SEARCH
	}
	if err == nil {
		listing.Items, err = f.listPositions(c, positions[max(0, len(positions)-maxBatch):])
	}
	if err != nil {
		return source.Listing{}, err
	}
	return listing, nil
}
