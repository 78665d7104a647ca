package imap

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	// oldRun is how many messages in a row must be too old before those below are taken to be so too.
	// Dates mostly rise with position, but a message that is moved or imported keeps its own.
	oldRun = 256

	// A folder is listed backwards from its end in pages, so that the cost follows the mail that is
	// wanted and not the size of the folder.
	firstPage = oldRun + 64 // so that one does for a folder with little recent mail
	laterPage = 1000
	waryPage  = 16 // after a failure, since the link may carry no more
)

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
		listing, err = f.listPage(c, c.status().count, firstPage, nil)
	case newest.Before(since):
		listing, err = f.listStrays(c, since, newest)
	default:
		listing, err = f.listPage(c, min(f.left, c.status().count), laterPage, f.dates)
	}
	if err != nil {
		c.opened = nil
	}
	return listing, err
}

// listPage lists the page that ends at a position. Above are the dates of the messages over it.
func (f *folder) listPage(c *conn, last uint32, size int, above []time.Time) (source.Listing, error) {
	if f.wary {
		size = waryPage
	}
	left := last - min(last, uint32(c.batchSize(size)))
	var positions []uint32
	for position := left + 1; position <= last; position++ {
		positions = append(positions, position)
	}
	items, err := f.listPositions(c, positions)
	if f.wary = err != nil; f.wary {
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
