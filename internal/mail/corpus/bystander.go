package corpus

import (
	"strconv"
	"strings"
	"time"
)

// bystanders are the values of a mail that have nothing to do with its answers.
type bystanders struct{ user, other, host, date, id, token string }

func (d drawer) bystanders() bystanders {
	hosts := []string{"kite.example", "localhost:{port}", "127.0.0.1:{port}", "[::1]:{port}", "web:{port}", "app{d1}.kite.example:{port}"}
	layouts := []string{
		"Monday, January 2, 2006", "2 Jan 2006 15:04 -0700", "2006-01-02 15:04:05", time.UnixDate,
		"2. Juni 2006", "2 de junio de 2006", "2006. június 2.", "2006年1月2日", "02.01.2006",
	}
	date := time.Unix(1e9+int64(d.below(1e9)), 0).In(time.FixedZone("EST", -5*60*60))
	return bystanders{
		user:  d.name(),
		other: d.name(),
		host:  strings.ReplaceAll(d.oneOf(hosts), "{port}", strconv.Itoa(1024+d.below(64512))),
		date:  date.Format(d.oneOf(layouts)),
		id:    d.oneOf([]string{"{d5}", "{d6}", "{d9}", "{h12}", "{A8}", uuid}),
		token: d.oneOf([]string{"{m30}", "{h40}", uuid}),
	}
}

// name returns a user name of a kind that people choose, or that tests make up.
func (d drawer) name() string {
	return d.oneOf([]string{
		"qa{d1}tester", "patlee{d2}", "lee19{d2}", "Kim{d4}", "test{d6}", "u{d1}{a6}", "user_{d1}{h7}", "e2e-{a6}", "signup-test-{d4}",
	})
}

// oneOf picks a pattern, and draws its values.
func (d drawer) oneOf(patterns []string) string {
	return d.fill(patterns[d.below(len(patterns))], ordinary)
}

func (b bystanders) fill(source string) string {
	return strings.NewReplacer(
		"{user}", b.user, "{other}", b.other, "{host}", b.host, "{date}", b.date, "://kite.example", "://"+b.host,
	).Replace(source)
}

// surround puts a greeting before a mail's body, and after it a footer with each kind of bystander.
// It has few words, so that it suits a mail in any language.
func (b bystanders) surround(m Mail) Mail {
	greeting, footer := "Ahoj "+b.user+"!", b.host+"\n"+b.date+"\nID: "+b.id
	tracked := "https://click.kite.example/c/" + b.token
	if m.isHTML() {
		m.Body = "<p>" + greeting + "</p>" + m.Body + "<p>" + strings.ReplaceAll(footer, "\n", "<br>") + "<p><a href=" + tracked + ">Blog</a>"
	} else {
		m.Body = greeting + "\n\n" + m.Body + "\n\n" + footer + "\n\nBlog: " + tracked
	}
	return m
}
