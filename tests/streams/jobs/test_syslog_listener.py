import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from clickprint.streams.inputs.limits import RECORD_BYTES
from clickprint.streams.jobs.send import syslog
from deploy.local.server import HOST, free_port


def framed(data, size):
    frames = syslog.Frames()
    return [one for at in range(0, len(data), size) for one in frames.add(data[at : at + size])] + frames.finish()


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 60))
def test_it_does_not_matter_where_packets_end(size):
    data = b"<1>a\r\n\n12 <2>two\nlines1772442900.000 12 raw\n<3>b\x005 <4>c\n<5>d"
    assert framed(data, size) == [b"<1>a", b"<2>two\nlines", b"1772442900.000 12 raw", b"<3>b", b"<4>c", b"<5>d"]


def test_a_long_message_is_cut_and_spoils_only_itself():
    long = b"<1>" + b"x" * 3 * RECORD_BYTES
    first, second, third, fourth = framed(b"%b\n<2>a\n%d %b<3>b\n" % (long, len(long), long), 50_000)
    assert (second, fourth) == (b"<2>a", b"<3>b")
    assert RECORD_BYTES < len(first) < 2 * RECORD_BYTES and RECORD_BYTES < len(third) < 2 * RECORD_BYTES


def test_when_there_is_no_room_udp_is_dropped_and_tcp_waits(monkeypatch):
    monkeypatch.setattr(syslog, "WAITING_BYTES", 100)

    async def run():
        listener, received = syslog.Listener(), []
        async with listener.listening(HOST, port := free_port()):
            for _ in range(5):
                listener.datagram_received(b"<1>udp", (HOST, 1))
            _, writer = await asyncio.open_connection(HOST, port)
            writer.write(b"<1>tcp\n" * 50_000)
            writer.close()
            async for _, messages in listener.batches():
                assert len(messages) < 20_000
                if len(received := received + messages) == 50_002:
                    listener.stop()
        assert (listener.dropped, received.count(b"<1>tcp")) == (3, 50_000)

    asyncio.run(asyncio.wait_for(run(), 60))
