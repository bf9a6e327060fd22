// Stores a few songs in Cassandra and reads them back.
//
// usage: songs [HOST[:PORT]]

#include <iostream>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <onehop/net/statements.hpp>

namespace {

namespace net = onehop::net;
using onehop::Task;

struct Song {
  std::string title;
  int year;
};

Task<> play(net::Session& session) {
  co_await session.connect();
  co_await session.change_schema(
      "CREATE KEYSPACE IF NOT EXISTS music "
      "WITH replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 1}");
  co_await session.change_schema(
      "CREATE TABLE IF NOT EXISTS music.songs (artist text, year int, title text, "
      "PRIMARY KEY (artist, year, title))");

  const net::Write<std::string, int, std::string> add{
      session, "INSERT INTO music.songs (artist, year, title) VALUES (?, ?, ?)", net::Idempotent::yes};
  const net::Query<Song(std::string)> songs_by{session,
                                               "SELECT title, year FROM music.songs WHERE artist = ?"};

  co_await add("Nina Simone", 1965, "Feeling Good").run();
  co_await add("Nina Simone", 1959, "My Baby Just Cares for Me").run();
  co_await add("Miles Davis", 1959, "So What").run();

  for (const Song& song : co_await songs_by("Nina Simone").rows()) {
    std::cout << song.year << ' ' << song.title << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  namespace asio = onehop::asio;
  asio::io_context loop;
  net::Session session(loop.get_executor(),
                       {.contact_points = {net::Address::parse(argc > 1 ? argv[1] : "127.0.0.1")}});

  // The loop runs for as long as the session is open.
  std::exception_ptr failure;
  asio::co_spawn(loop, play(session), [&](const std::exception_ptr& outcome) {
    failure = outcome;
    asio::co_spawn(loop, session.close(), asio::detached);
  });
  loop.run();
  if (failure) std::rethrow_exception(failure);
} catch (const std::exception& error) {
  std::cerr << "songs: " << error.what() << '\n';
  return 1;
}
