package readmodel

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"go.etcd.io/bbolt"

	"github.com/axcrew/axcrew/proto"
)

// charge is a [proto.Charge] with whose it is.
type charge struct {
	proto.Charge
	Workflow string `json:"workflow"`
	Person   string `json:"person"`
}

func chargeKey(run proto.RunID, c proto.Charge) []byte {
	return byTime(c.At, "/"+string(run)+"/"+c.Model)
}

func chargedRun(key []byte) proto.RunID { return proto.RunID(bytes.SplitN(key, []byte("/"), 3)[1]) }

func putCharges(tx *bbolt.Tx, run Run) (err error) {
	for _, c := range run.Charges {
		err = errors.Join(err, put(tx, bucketCharges, chargeKey(run.ID, c), charge{c, run.Workflow, run.Submitter.Name}))
	}
	return err
}

// Spending adds up what the runs that are kept have spent on some days, of which the last is that of now, in now's zone.
func (s *Store) Spending(days int, now time.Time) (proto.Spending, error) {
	spending := proto.Spending{Expenses: []proto.Expense{}}
	year, month, today := now.Date()
	inPeriod := map[string]bool{}
	for back := days - 1; back >= 0; back-- {
		day := time.Date(year, month, today-back, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		spending.Days, inPeriod[day] = append(spending.Days, day), true
	}
	places := map[proto.Expense]int{}
	err := s.view(func(tx *bbolt.Tx) error {
		cursor := tx.Bucket(bucketCharges).Cursor()
		// It starts early, since a day on which clocks change may have no midnight.
		for key, data := cursor.Seek(byTime(now.AddDate(0, 0, -days-1), "")); key != nil; key, data = cursor.Next() {
			var c charge
			if err := json.Unmarshal(data, &c); err != nil {
				return err
			}
			expense := proto.Expense{Day: c.At.In(now.Location()).Format(time.DateOnly), Workflow: c.Workflow, Person: c.Person, Model: c.Model}
			if !inPeriod[expense.Day] {
				continue
			}
			i, listed := places[expense]
			if !listed {
				i = len(spending.Expenses)
				places[expense], spending.Expenses = i, append(spending.Expenses, expense)
			}
			spending.Expenses[i].Usage = spending.Expenses[i].Usage.Plus(c.Usage)
		}
		return nil
	})
	return spending, err
}
