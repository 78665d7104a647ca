package dir

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"
)

const (
	// hold is the longest that looks wait for one file to become whole. Without the wait, the mail before
	// it would pass for the newest, and a mark would leave it out.
	hold = quietWhenAbrupt + 250*time.Millisecond
	// recheck is the pause between two checks of such a file.
	recheck = 10 * time.Millisecond
)

// An arrival is a file that is new or has changed, and whose mail is not listed yet.
type arrival struct {
	file    *file
	noticed time.Time // when a look first came upon it
	changed time.Time // when a look last saw it change
	movedIn time.Time // if it came with an old stamp, its folder's stamp at the time

	// What the last check has found.
	checked  bool
	appended bool // the file's earlier mail stands, and spans holds only what follows it
	spans    []span
	ending   ending
	whole    bool
	nearly   bool // it will be whole in a moment, unless it changes
}

// quiet returns how long the file has been left alone. Its stamp may come from a clock that is ahead.
func (a *arrival) quiet() time.Duration {
	return max(time.Since(a.file.seen.time()), time.Since(a.changed))
}

func (a *arrival) received() time.Time {
	if written := a.file.seen.time(); written.After(a.movedIn) {
		return written
	}
	return a.movedIn
}

// look finds the mail that has arrived since the last look, and puts it at the top of the list.
func (m *Mailbox) look(ctx context.Context) error {
	began := time.Now()
	if err := m.scan(ctx, false); err != nil {
		if !m.started && errors.Is(err, fs.ErrNotExist) {
			m.started, m.listing = true, true // nothing was there at first
		}
		return err
	}
	if m.started {
		m.index.sweep(m.expect)
	} else {
		// The newest files may be unfinished. The others are read when the list is read that far.
		slices.SortFunc(m.backlog, func(a, b stored) int { return compareFiles(a.file, b.file) })
		older := max(0, len(m.backlog)-recentFiles)
		for _, s := range m.backlog[older:] {
			s.file.taken, s.file.mails = stamp{}, nil
			m.expect(s.file)
		}
		m.backlog, m.started = m.backlog[:older], true
	}
	m.looked = began

	arrivals := slices.Collect(maps.Values(m.arriving))
	for {
		wait, err := m.checkAll(arrivals, began)
		if err != nil {
			return err
		}
		if !wait {
			m.list(arrivals)
			return nil
		}
		if err := sleep(ctx, recheck); err != nil {
			return err
		}
	}
}

// scan brings the names up to date.
func (m *Mailbox) scan(ctx context.Context, force bool) error {
	return m.index.scan(ctx, force, func(f *file) {
		if !m.started {
			f.taken, f.mails = f.seen, &run{}
			m.backlog = append(m.backlog, stored{f, f.mails, f.seen})
			return
		}
		m.expect(f)
		if f.seen.time().Before(m.looked.Add(-coarseTick)) {
			m.arriving[f].movedIn = f.folder.stamp.time()
		}
	})
}

// expect notes that a file may hold new mail.
func (m *Mailbox) expect(f *file) {
	if m.arriving[f] == nil {
		now := time.Now()
		m.arriving[f] = &arrival{file: f, noticed: now, changed: now}
	}
}

// checkAll checks the arrivals that are not whole yet, and reports whether any is worth waiting for.
func (m *Mailbox) checkAll(arrivals []*arrival, began time.Time) (wait bool, err error) {
	for _, a := range arrivals {
		if a.whole {
			continue
		}
		switch err := m.check(a); {
		case errors.Is(err, fs.ErrNotExist): // the next scan will tell whether it was renamed
		case errors.Is(err, fs.ErrPermission) && !a.file.namedLikeMail():
			a.spans, a.ending, a.whole = nil, notMail, true
		case err != nil:
			return false, err
		case !a.whole:
			justBegun := time.Since(a.noticed) < hold && a.quiet() < hold
			justEnded := a.nearly && time.Since(began) < quietWhenUnsure+2*tick
			wait = wait || justBegun || justEnded
		}
	}
	return wait, nil
}

// check reads an arrival, unless it is unchanged, and judges whether it is whole.
func (m *Mailbox) check(a *arrival) error {
	f := a.file
	o, err := f.open()
	if err != nil {
		return err
	}
	defer o.os.Close()
	if changed := !o.stamp.matches(f.seen); changed || !a.checked {
		if changed {
			f.seen, a.changed = o.stamp, time.Now()
		}
		start := int64(0)
		if a.appended = f.mails != nil && o.extends(f.taken); a.appended {
			start = f.taken.size
		}
		a.spans, a.ending = o.split(start, o.size)
		if a.checked = o.err == nil; !a.checked {
			return o.err
		}
	}
	switch a.nearly = false; a.ending {
	case notMail:
		a.whole = true
	case unclear: // should it grow after all, it will be an arrival again
		a.whole = isWhole(plausible, o.writers, false, a.quiet())
	default:
		a.whole = isWhole(a.ending, o.writers, f.folder.maildir, a.quiet())
		a.nearly = isWhole(a.ending, o.writers, f.folder.maildir, quietWhenUnsure)
	}
	return nil
}

// list puts the mail of the whole arrivals into the list.
func (m *Mailbox) list(arrivals []*arrival) {
	slices.SortFunc(arrivals, func(a, b *arrival) int {
		return cmp.Or(a.received().Compare(b.received()), compareFiles(a.file, b.file))
	})
	for _, a := range arrivals {
		f := a.file
		if a.whole || f.scan == 0 && !m.index.mayReturn(f) {
			delete(m.arriving, f)
		}
		if !a.whole {
			continue
		}
		m.index.written(f)
		if a.appended && len(a.spans) == 0 {
			continue
		}
		if !a.appended {
			if f.mails != nil {
				f.mails.over = true
			}
			f.mails = &run{}
		}
		f.taken = f.seen
		if !m.listing {
			m.shelve(stored{f, f.mails, f.taken}, a.spans)
			continue
		}
		for _, s := range a.spans {
			m.top.older = m.enter(&letter{stored: stored{f, f.mails, f.taken}, span: s, received: a.received(), older: m.top.older})
		}
	}
	m.listing = true
}

// compareFiles orders files by when they were written. Of two from the same tick, only a Maildir's names
// tell which is the later. Elsewhere it has as a rule the higher inode.
func compareFiles(a, b *file) int {
	if a.seen.modified != b.seen.modified {
		return cmp.Compare(a.seen.modified, b.seen.modified)
	}
	return cmp.Or(a.named.Compare(b.named), cmp.Compare(a.seen.inode, b.seen.inode),
		cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name))
}
