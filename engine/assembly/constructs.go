package assembly

import "strings"

// longestConstructPath is the longest path that reports show.
const longestConstructPath = 1024

// noteConstruct records an entry of the manifest, which lists the resources of nested stacks among their parent's.
func (s *Stack) noteConstruct(logicalID, construct string) {
	if s.Constructs == nil {
		s.Constructs = map[string]string{}
	}
	path := strings.TrimPrefix(construct, "/")
	if earlier, seen := s.Constructs[logicalID]; seen && earlier != path || len(path) > longestConstructPath {
		path = ""
	}
	s.Constructs[logicalID] = path
}
