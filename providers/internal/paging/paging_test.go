package paging

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var errDenied = errors.New("denied")

// listing gives its pages in turn, and fails at one that is nil.
type listing [][]int

func (l *listing) HasMorePages() bool { return len(*l) > 0 }

func (l *listing) NextPage(context.Context, ...func(*struct{})) ([]int, error) {
	page := (*l)[0]
	if *l = (*l)[1:]; page == nil {
		return nil, errDenied
	}
	return page, nil
}

func items(page []int) []int { return page }

func TestAll(t *testing.T) {
	all, err := All(t.Context(), &listing{{1}, {}, {2, 3}}, items)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 2, 3}, all, "an empty page is not the end")

	all, err = All(t.Context(), &listing{{1}, nil}, items)
	require.ErrorIs(t, err, errDenied)
	assert.Nil(t, all, "part of a listing must not pass for the whole")
}

func TestFirst(t *testing.T) {
	even := func(n int) bool { return n%2 == 0 }
	found, err := First(t.Context(), &listing{{1}, {}, {3, 4, 6}, nil}, items, even)
	require.NoError(t, err, "the page after the match is not read")
	assert.Equal(t, new(4), found)

	found, err = First(t.Context(), &listing{{1}}, items, even)
	require.NoError(t, err)
	assert.Nil(t, found)

	_, err = First(t.Context(), &listing{{1}, nil, {2}}, items, even)
	require.ErrorIs(t, err, errDenied)
}
