package schedule

import "math/bits"

// set holds numbers from 0 to 63, one bit each.
type set uint64

// span returns the numbers from low to high, both included.
func span(low, high int) set { return 1<<(high+1) - 1<<low }

func only(n int) set { return 1 << n }

func (s set) has(n int) bool { return s&only(n) != 0 }

func (s set) size() int { return bits.OnesCount64(uint64(s)) }

func (s set) first() int { return bits.TrailingZeros64(uint64(s)) }

func (s set) last() int { return bits.Len64(uint64(s)) - 1 }

// from returns the members that are at least n.
func (s set) from(n int) set { return s >> n << n }

// members lists the set in rising order.
func (s set) members() []int {
	var members []int
	for ; s != 0; s &= s - 1 {
		members = append(members, s.first())
	}
	return members
}

// runs splits the set into its stretches of consecutive numbers.
func (s set) runs() []set {
	var runs []set
	for _, n := range s.members() {
		if n == 0 || !s.has(n-1) {
			runs = append(runs, 0)
		}
		runs[len(runs)-1] |= only(n)
	}
	return runs
}

// stride returns the distance between neighbouring members, or 0 unless there is exactly one such distance.
func (s set) stride() int {
	members := s.members()
	if len(members) < 2 {
		return 0
	}
	stride := members[1] - members[0]
	for i, n := range members {
		if n != members[0]+i*stride {
			return 0
		}
	}
	return stride
}
