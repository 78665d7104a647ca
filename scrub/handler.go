package scrub

import (
	"context"
	"hash/maphash"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"
)

// Handler returns a handler that masks each record and passes it to h: the message, group names,
// keys and values, those of With and of a [slog.LogValuer] too. A secret added later is masked in
// the attributes that a logger already has.
//
// If h is slog's JSON or text handler, a value is formatted only as h formats it, so it shows no
// field and runs no method that it would not under h alone. For any other handler it is examined
// both ways, unless only a MarshalJSON method says how it prints.
//
// A ReplaceAttr function, or another kind of handler, gets a value that shows no secret as it is. In
// place of any other it gets one that prints as the original would, masked. What h adds by itself, such
// as attributes that it already has or takes from the context, is not masked.
func (s *Scrubber) Handler(h slog.Handler) slog.Handler {
	root := &handler{scrubber: s, format: formatOf(h), seed: maphash.MakeSeed()}
	root.derive = func() (func() slog.Handler, uint64) { return func() slog.Handler { return h }, 0 }
	return root
}

type handler struct {
	scrubber *Scrubber
	format   format
	seed     maphash.Seed
	derived  atomic.Pointer[derived]

	// derive masks the logger's attributes and groups by the secrets of the moment. It returns a way to
	// make the inner handler that has them, and their hash.
	derive func() (build func() slog.Handler, hash uint64)
}

// derived is the inner handler for one version of the secrets.
type derived struct {
	handler       slog.Handler
	version, hash uint64
}

// inner returns the inner handler. It is made anew only if a later secret shows in what it has.
func (h *handler) inner() *derived {
	last, version := h.derived.Load(), h.scrubber.patterns().Version()
	if last != nil && last.version == version {
		return last
	}
	build, hash := h.derive()
	next := &derived{version: version, hash: hash}
	if last != nil && last.hash == hash {
		next.handler = last.handler
	} else {
		next.handler = build()
	}
	h.derived.Store(next)
	return next
}

func (h *handler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.inner().handler.Enabled(ctx, level)
}

func (h *handler) Handle(ctx context.Context, record slog.Record) error {
	masked := slog.NewRecord(record.Time, record.Level, h.scrubber.String(record.Message), record.PC)
	for attr := range record.Attrs {
		masked.AddAttrs(h.mask(h.freeze(attr), true))
	}
	return h.inner().handler.Handle(ctx, masked)
}

func (h *handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	frozen := mapAttrs(attrs, h.freeze)
	var returned atomic.Bool // after which the caller may change the values
	defer returned.Store(true)

	return h.child(slog.GroupValue(frozen...), func(inner slog.Handler) slog.Handler {
		return inner.WithAttrs(mapAttrs(frozen, func(attr slog.Attr) slog.Attr { return h.mask(attr, !returned.Load()) }))
	})
}

func (h *handler) WithGroup(name string) slog.Handler {
	if name == "" {
		return h
	}
	return h.child(slog.StringValue(name), func(inner slog.Handler) slog.Handler {
		return inner.WithGroup(h.scrubber.String(name))
	})
}

// child returns a handler whose inner one is h's after a call of with, which adds the frozen value.
func (h *handler) child(frozen slog.Value, with func(slog.Handler) slog.Handler) *handler {
	child := &handler{scrubber: h.scrubber, format: h.format, seed: h.seed}
	child.derive = func() (func() slog.Handler, uint64) {
		parent := h.inner()
		return func() slog.Handler { return with(parent.handler) }, h.hash(parent.hash, frozen)
	}
	child.inner()
	return child
}

// hash mixes into sum how a frozen value prints, masked.
func (h *handler) hash(sum uint64, value slog.Value) uint64 {
	mix := func(text string) {
		sum = maphash.Comparable(h.seed, [2]uint64{sum, maphash.String(h.seed, h.scrubber.String(text))})
	}
	if value.Kind() == slog.KindGroup {
		for _, attr := range value.Group() {
			mix(attr.Key)
			sum = h.hash(sum, attr.Value)
		}
	} else if r, ok := value.Any().(*rendering); ok {
		mix(r.knownText())
		mix(string(r.json))
	} else {
		mix(scalarText(value))
	}
	return sum
}

// freeze resolves attr, and replaces each arbitrary value in it by a rendering of how it prints.
func (h *handler) freeze(attr slog.Attr) slog.Attr {
	switch attr.Value = attr.Value.Resolve(); attr.Value.Kind() {
	case slog.KindGroup:
		attr.Value = slog.GroupValue(mapAttrs(attr.Value.Group(), h.freeze)...)
	case slog.KindAny:
		if v := attr.Value.Any(); v != nil {
			attr.Value = slog.AnyValue(h.format.render(v))
		}
	}
	return attr
}

// mask masks a frozen attr. If it is fresh, its original values still print as they did.
func (h *handler) mask(attr slog.Attr, fresh bool) slog.Attr {
	s, value := h.scrubber, attr.Value
	switch value.Kind() {
	case slog.KindGroup:
		value = slog.GroupValue(mapAttrs(value.Group(), func(attr slog.Attr) slog.Attr { return h.mask(attr, fresh) })...)
	case slog.KindAny:
		if r, ok := value.Any().(*rendering); ok {
			value = r.masked(s, h.format, fresh)
		}
	default:
		text := scalarText(value)
		if masked := s.String(text); masked != text {
			value = slog.StringValue(masked)
		}
	}
	return slog.Attr{Key: s.String(attr.Key), Value: value}
}

func scalarText(value slog.Value) string {
	if value.Kind() == slog.KindTime {
		return value.Time().Format(time.RFC3339Nano) // String would add the zone's name
	}
	return value.String()
}

func mapAttrs(attrs []slog.Attr, f func(slog.Attr) slog.Attr) []slog.Attr {
	mapped := slices.Clone(attrs)
	for i, attr := range mapped {
		mapped[i] = f(attr)
	}
	return mapped
}
