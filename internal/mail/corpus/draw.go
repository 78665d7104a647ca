package corpus

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// A luck is a way of drawing the right answer's values. All but the first give values that a
// random generator gives now and then, and that look like something else.
type luck int

const (
	ordinary   luck = iota
	likeAYear       // 2019, 20190412; or no letter at all
	likeARound      // 3000; WAKO20
	likeAWord       // kizuma, BAKODE; 1111
	likeAName       // Kizuma, kizuMabo; 0042
	lucks
)

var (
	marked      = regexp.MustCompile(`\[\[(.*?)\]\]`)
	placeholder = regexp.MustCompile(`\{([dUlAamhb])(\d+)\}`)
	grouped     = regexp.MustCompile(`^[\d -]+$`)
)

const (
	uuid     = "{h8}-{h4}-{h4}-{h4}-{h12}"
	digits   = "0123456789"
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	smalls   = "abcdefghijklmnopqrstuvwxyz"
)

func alphabetOf(name string) string {
	return map[string]string{
		"d": digits, "U": capitals, "l": smalls, "A": capitals + digits, "a": smalls + digits,
		"m": capitals + smalls + digits, "h": digits + "abcdef", "b": capitals + smalls + digits + "-_",
	}[name]
}

// A drawer draws values. It uses only its source's own output, which is the same in every release of Go.
type drawer struct{ random *rand.PCG }

func (d drawer) mail(c Case, l luck, b bystanders) Mail {
	source := strings.NewReplacer(
		"{url}", "https://kite.example/b/{m20}", "{uuid}", uuid, "{legal}", legal, "{prose}", prose,
	).Replace(c.Subject + "\n" + c.Body)
	source = b.fill(source)
	var code, link string
	source = marked.ReplaceAllStringFunc(source, func(answer string) string {
		answer = answer[2 : len(answer)-2]
		if strings.Contains(answer, uuid) {
			answer = d.fill(answer, ordinary)
		}
		answer = d.fill(answer, l)
		if strings.Contains(answer, "://") {
			link = answer
			return "{link}"
		}
		code = answer
		return "{code}"
	})
	if code == "" && strings.Contains(source, "{code}") {
		code = d.fill("{d6}", l)
	}
	if link == "" && strings.Contains(source, "{link}") {
		link = d.fill("https://"+b.host+"/a/{m24}", l)
	}
	source = strings.NewReplacer("{code}", code, "{link}", link).Replace(d.fill(source, ordinary))
	subject, body, _ := strings.Cut(source, "\n")
	if grouped.MatchString(code) {
		code = strings.ReplaceAll(code, "-", "")
	}
	return Mail{
		To: "qa+" + b.user + "@mail.example", Subject: subject, Body: body,
		Code: strings.ReplaceAll(code, " ", ""), Link: strings.ReplaceAll(link, " ", "%20"),
	}
}

func (d drawer) fill(source string, l luck) string {
	return placeholder.ReplaceAllStringFunc(source, func(p string) string {
		length, _ := strconv.Atoi(p[2 : len(p)-1]) // the pattern lets only digits through
		return d.value(alphabetOf(p[1:2]), length, l)
	})
}

func (d drawer) value(alphabet string, length int, l luck) string {
	const longestUnlucky = 12 // a longer value looks like a word less than once in a million
	value := d.pick(alphabet, length)
	hasDigits, hasWords := strings.Contains(alphabet, "0"), strings.ContainsAny(alphabet, "zZ")
	switch {
	case l == ordinary || length < 3 || length > longestUnlucky && alphabet == digits:
		return value
	case length > longestUnlucky:
		return d.pick(strings.Replace(alphabet, digits, digits[:length/32], 1), length)
	case l == likeAYear && hasDigits:
		return ("20" + d.pick("012", 1) + d.pick(digits, 1) + "0412" + d.pick(digits, length))[:length]
	case l == likeARound && alphabet == digits:
		return d.pick(digits[1:], length-2)[:max(1, length-3)] + "000"[:min(3, length-1)]
	case l == likeARound && hasDigits && hasWords:
		return d.word(alphabet, length-2) + d.pick(digits, 2)
	case l == likeAName && strings.Contains(alphabet, "Za"):
		word := d.word(alphabet, length)
		at := (length / 8) * (length / 2)
		return word[:at] + strings.ToUpper(word[at:at+1]) + word[at+1:]
	case hasWords:
		return d.word(alphabet, length)
	case l == likeAName:
		return "00" + value[2:]
	}
	return strings.Repeat(value[:1], length)
}

// word returns letters that can be pronounced, but that no language in the vocabulary has as a word.
func (d drawer) word(alphabet string, length int) string {
	var word string
	for len(word) < length {
		word += d.pick("xjw", 1) + d.pick("aiou", 1) + d.pick("bdfgm", 1) + d.pick("aiou", 1)
	}
	if !strings.Contains(alphabet, "z") {
		word = strings.ToUpper(word)
	}
	return word[:length]
}

func (d drawer) pick(alphabet string, length int) string {
	value := make([]byte, length)
	for i := range value {
		value[i] = alphabet[d.below(len(alphabet))]
	}
	return string(value)
}

func (d drawer) below(n int) int { return int(d.random.Uint64() % uint64(n)) }

const legal = `This message and anything sent with it are meant only for the person named above, and may hold matter that is confidential or protected by law. Should it have reached the wrong desk, the sender would be glad to hear of it, and asks that no copy be kept. Opinions given here are those of the writer, and need not be those of the company or of any firm that belongs to it. Mail can be read or altered on its way, and we take no responsibility for harm that comes of that.

` + prose

const prose = `The weather turned in the second week, and the work on the north side of the building had to stop for a while. We spent the time going through the old drawings, which were in better shape than anyone had expected. Some of them show a staircase that was never built, and one has notes in the margin that nobody has been able to read. It would be good to have them framed before they fade any further.

There is still some disagreement about the garden. One group would like to keep the hedge as it is, since the birds have taken to it, and the other thinks that it makes the ground floor too dark in winter. Both have a point. We will try cutting it back by a third, and look at it again when the leaves have gone. The apple trees did well this year, and there are several crates in the shed for whoever wants them.

On the question of the library, little has changed. The shelves are full, the catalogue is years behind, and the reading room is colder than it should be. A few people have said that they could give an afternoon each month, which would go a long way. We have also been lent a set of maps of the river, drawn before the dam was built, and they will hang in the hall until spring.

Lastly, a word about the kitchen. The new oven runs hotter than the old one did, so bread needs less time than the card on the wall says. The large pot has a loose handle and should be lifted from below. Whoever left the blue coat behind after the last supper will find it on the hook by the back door, where it has been keeping the umbrellas company ever since. We hope that everybody has a quiet month, and that the rain lets up in time for the walk along the coast that has already been put off twice.`
