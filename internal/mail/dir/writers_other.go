//go:build !linux

package dir

import "os"

func writersOf(*os.File) writers { return writersUnknown }
