package extract

import (
	"regexp"
	"strings"

	"github.com/latchkey/latchkey/internal/mail/vocab"
)

var (
	endsInHost     = regexp.MustCompile(`(?:[A-Za-z0-9]|\[[0-9A-Fa-f]*:[0-9A-Fa-f:.]+\]):$`)
	startsWithPort = regexp.MustCompile(`^:\d{2,5}\b`)
)

// isHostOrPort reports whether s is either half of "localhost:8000". In "code:4821" it is neither.
func (s *sighting) isHostOrPort() bool {
	const highestPort = "65535"
	isPort := isNumber(s.value) && (len(s.value) < len(highestPort) || len(s.value) == len(highestPort) && s.value <= highestPort)
	return startsWithPort.MatchString(s.right) || isPort && strings.HasSuffix(s.left, ":") && endsInHost.MatchString(s.left) &&
		!s.roleBefore(s.span).Has(anyCode|vocab.Is|vocab.State|vocab.Enter)
}
