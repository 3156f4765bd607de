package compute

import (
	"encoding/binary"
	"fmt"

	"kiln/internal/cltype"
)

// AlarmWords is the size of a device's alarm.
const AlarmWords = 4

// alarm is where Kiln's own kernels report bad data, such as an index out of range. Its first word is then not zero.
type alarm struct {
	words   *Buffer
	explain func([AlarmWords]uint64) error
	// recorded says that a replay may set it, and heardAt how many tasks had been issued when it was last read.
	recorded bool
	heardAt  int
}

// Guarded has issue issue work that may set the alarm, which explain turns into an error.
// It waits for that error or, while recording, leaves it to the first wait after a replay.
func (d *Device) Guarded(explain func([AlarmWords]uint64) error, issue func(alarm *Buffer) error) (err error) {
	if d.alarm.words == nil {
		if d.alarm.words, err = d.NewBuffer(cltype.ULong.Type(), AlarmWords); err != nil {
			return err
		}
	}
	if d.alarm.explain = explain; d.Recording() {
		d.alarm.recorded = true
		return issue(d.alarm.words)
	}
	if err := d.waited(nil); err != nil {
		return err
	}
	if err := issue(d.alarm.words); err != nil {
		return err
	}
	return d.readAlarm("")
}

func (d *Device) mayBeAlarmed() bool { return d.alarm.recorded && d.alarm.heardAt != d.Queue.Issued() }

// waited passes on the error of a wait or else, once, that which replayed work has reported.
func (d *Device) waited(err error) error {
	if err != nil || !d.mayBeAlarmed() {
		return err
	}
	return d.readAlarm(fromReplay)
}

const fromReplay = "in a command buffer that ran earlier: "

func (d *Device) readAlarm(origin string) error {
	var bytes [8 * AlarmWords]byte
	if err := d.Queue.Read(d.alarm.words.Region(), bytes[:]); err != nil {
		return err
	}
	d.alarm.heardAt = d.Queue.Issued()
	return d.answerAlarm(origin, bytes[:])
}

// readAlarmLater is waited for a read that is about to start. Its result is called once that has ended.
func (d *Device) readAlarmLater() (func() error, error) {
	if !d.mayBeAlarmed() {
		return func() error { return nil }, nil
	}
	bytes := make([]byte, 8*AlarmWords)
	reading, err := d.Queue.ReadLater(d.alarm.words.Region(), bytes)
	return func() error {
		if _, err := reading.Wait(nil, nil); err != nil {
			return err
		}
		return d.answerAlarm(fromReplay, bytes)
	}, err
}

// answerAlarm returns the error in the alarm's bytes, if there is one, and then clears the alarm.
func (d *Device) answerAlarm(origin string, bytes []byte) error {
	var words [AlarmWords]uint64
	for i := range words {
		words[i] = binary.NativeEndian.Uint64(bytes[8*i:])
	}
	if words[0] == 0 {
		return nil
	}
	if err := d.Queue.Write(d.alarm.words.Region(), make([]byte, len(bytes))); err != nil {
		return err
	}
	return fmt.Errorf("%s%w", origin, d.alarm.explain(words))
}
